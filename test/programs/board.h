/* Ways round MPI: for ranks to meet without a call that would make progress, and to stop one of the
 * job's ghosts. Both go through files in the working folder. */
#ifndef BOARD_H
#define BOARD_H

#include "harness.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>

static struct {
    long arrivals, turn;
    long process_of[MAX_RANKS];
} * board;

/* Our number in the launcher's world, which includes the ghosts. */
static inline long launcher_rank(void)
{
    const char *number = getenv("PMI_RANK");
    if (!number)
        number = getenv("OMPI_COMM_WORLD_RANK");
    return number ? strtol(number, NULL, 10) : 0;
}

/* Waits for every rank, without calling MPI. */
static inline void meet(void)
{
    long ticket = __atomic_fetch_add(&board->arrivals, 1, __ATOMIC_ACQ_REL);
    watch(&board->arrivals, (ticket / size + 1) * size);
}

static inline void pass_turn(void)
{
    __atomic_fetch_add(&board->turn, 1, __ATOMIC_ACQ_REL);
}

static inline void await_turn(long turn)
{
    watch(&board->turn, turn);
}

/* Collective. */
static inline void open_board(void)
{
    int file = open("board", O_RDWR | O_CREAT, 0600);
    CHECK_EQUAL(ftruncate(file, sizeof *board), 0);
    board = mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    CHECK(board != MAP_FAILED);
    close(file);
    board->process_of[rank] = launcher_rank();
    barrier();
    if (rank == 0)
        unlink("board");
}

/* For main() to call before MPI_Init, from which a ghost does not return. */
static inline void publish_pid(void)
{
    char name[32];
    pid_t pid = getpid();
    snprintf(name, sizeof name, "pid.%ld", launcher_rank());
    int file = creat(name, 0600);
    if (write(file, &pid, sizeof pid) != sizeof pid)
        abort();
    close(file);
}

/* The first ghost of a rank's node, which follows the node's last rank. */
static inline pid_t ghost_of(int member)
{
    while (member + 1 < size && board->process_of[member + 1] == board->process_of[member] + 1)
        member++;
    char name[32];
    pid_t pid = 0;
    snprintf(name, sizeof name, "pid.%ld", board->process_of[member] + 1);
    int file = open(name, O_RDONLY);
    CHECK_EQUAL(read(file, &pid, sizeof pid), sizeof pid);
    CHECK(pid > 1);
    close(file);
    return pid;
}

static inline bool is_stopped(pid_t pid)
{
    char name[32], text[256] = "";
    snprintf(name, sizeof name, "/proc/%d/stat", pid);
    int file = open(name, O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0);
    close(file);
    return strstr(text, ") T ") != NULL;
}

static inline void stop_ghost_of(int member)
{
    pid_t ghost = ghost_of(member);
    CHECK_EQUAL(kill(ghost, SIGSTOP), 0);
    for (int attempt = 0; !is_stopped(ghost); attempt++)
        relax(attempt);
}

static inline void resume_ghost_of(int member)
{
    CHECK(is_stopped(ghost_of(member)));
    CHECK_EQUAL(kill(ghost_of(member), SIGCONT), 0);
}

#endif

/* Freed pages must leave the network's registration cache. Runs over tools/pinning_mpi.c. */
#include "board.h"

/* Too large to be kept for another block. */
enum { BYTES = 260 * MIB, LONGS = MIB / sizeof(long) };

static long pinned_by(pid_t pid)
{
    char name[32];
    long bytes = 0;
    snprintf(name, sizeof name, "pinned.%d", pid);
    int file = open(name, O_RDONLY);
    CHECK_EQUAL(read(file, &bytes, sizeof bytes), sizeof bytes);
    close(file);
    return bytes;
}

/* With no call to MPI, so that nothing but the freeing can have caused it. */
static void await_release(pid_t pid)
{
    for (int attempt = 0; pinned_by(pid) > 0 && attempt < 10000; attempt++)
        usleep(1000);
    CHECK_EQUAL(pinned_by(pid), 0);
    meet();
}

/* Each window outgrows the view through which the ghost has reached the one before. */
static void by_an_idle_ghost(void)
{
    MPI_Win windows[2];
    long *ones = longs_of(LONGS, 1);
    open_board();
    for (int i = 0; i < LENGTH(windows); i++) {
        long *base;
        MPI_Win_allocate(BYTES, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &windows[i]);
        count_window(MPI_COMM_WORLD);
        MPI_Win_lock_all(0, windows[i]);
        put_longs(ones, LONGS, next, 0, windows[i]);
        settle(windows[i]);
        CHECK_ALL(base, LONGS, 1);
    }
    CHECK_EQUAL(pinned_by(ghost_of(rank)), 2 * MIB);
    for (int i = 0; i < LENGTH(windows); i++)
        unlock_and_free(&windows[i]);
    await_release(ghost_of(rank));
    free(ones);
}

/* Each rank sends from the next one's part. */
static void by_a_neighbour(void)
{
    MPI_Win win;
    MPI_Aint bytes;
    MPI_Request requests[2];
    char *base, *copy = allocate(MIB);
    open_board();
    (flavour_is("shared") ? MPI_Win_allocate_shared
                          : MPI_Win_allocate)(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Win_shared_query(win, next, &bytes, &(int){0}, &base);
    MPI_Irecv(copy, MIB, MPI_BYTE, previous, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(base, MIB, MPI_BYTE, next, 0, MPI_COMM_WORLD, &requests[1]);
    wait_all(LENGTH(requests), requests);
    CHECK_EQUAL(pinned_by(getpid()), MIB);
    MPI_Win_free(&win);
    await_release(getpid());
    free(copy);
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(by_an_idle_ghost), CASE(by_a_neighbour));
}

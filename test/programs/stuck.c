/* Waits that go on until they have explained themselves. All processes write their messages to one
 * file, which the rank that holds things up reads. Two ranks, and WRAITH_STUCK_SECONDS is set. */
#include "board.h"
#include "extensions.h"

#include <regex.h>

static long known; /* the length of the file when the case began */

static void begin(void)
{
    open_board();
    open_window(1, 1);
    MPI_Win_set_name(win, "100% grid");
    known = lseek(STDERR_FILENO, 0, SEEK_END);
    barrier();
}

static void await_line(const char *pattern)
{
    static char text[MIB];
    regex_t expression;
    CHECK_EQUAL(regcomp(&expression, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB), 0);
    dprintf(STDOUT_FILENO, "awaiting %s\n", pattern);
    do {
        usleep(2000);
        ssize_t length = pread(STDERR_FILENO, text, sizeof text - 1, known);
        text[length > 0 ? length : 0] = '\0';
    } while (regexec(&expression, text, 0, NULL, 0) != 0);
    regfree(&expression);
}

#define WAITED "\\(pid [0-9]+ on .+\\) has waited [0-9.]+ s "
#define RANK_0 "^wraith: rank 0 " WAITED
#define IN_WINDOW RANK_0 "in window \"100% grid\" for "

static bool on_one_node(void)
{
    return board->process_of[1] == 1;
}

static void lock(void)
{
    begin();
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    meet();
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    } else if (on_one_node()) {
        await_line(IN_WINDOW "a shared lock on rank 1: rank 1 holds it exclusively\\.$");
    } else {
        await_line(IN_WINDOW "a shared lock on rank 1, from its ghost \\(pid [0-9]+\\)\\.$");
        await_line("^wraith: a ghost " WAITED
                   "for a shared lock on rank 1 on behalf of rank 0: rank 1 holds it exclusively");
    }
    MPI_Win_unlock(1, win);
    close_window();
}

static void lock_held_from_elsewhere(void)
{
    begin();
    if (rank == 1)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    meet();
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    else
        await_line(IN_WINDOW "an exclusive lock on rank 0: rank 1 holds it exclusively");
    MPI_Win_unlock(0, win);
    close_window();
}

static void hold_up(const char *pattern)
{
    if (rank == 1)
        await_line(pattern);
}

static void active_target(void)
{
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    begin();
    hold_up(IN_WINDOW "word from rank 1, which must call MPI_Win_fence");
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    hold_up(IN_WINDOW "word from rank 1, which must call MPI_Win_post");
    MPI_Win_post(everyone, 0, win);
    MPI_Win_start(everyone, 0, win);
    hold_up(IN_WINDOW "word from rank 1, which must call MPI_Win_complete");
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    hold_up(IN_WINDOW "word from rank 1, which must call MPI_Win_free");
    close_window();
    hold_up(RANK_0 "for the other ranks of a communicator to make a window");
    open_window(1, 0);
    close_window();
    MPI_Group_free(&everyone);
}

static void extensions(void)
{
    long one = 1;
    begin();
    MPI_Win_lock_all(0, win);
    hold_up(IN_WINDOW "counter 0 to reach 1 from 0\\.$");
    if (rank == 1)
        notify(0, 0);
    else
        await_exactly(0, 1);
    MPI_Win_unlock_all(win);
    barrier();
    hold_up(IN_WINDOW "the other ranks to join a reduction");
    sum_counted(&one, 1, 0, 0);
    close_window();
}

static void stopped_ghost(void)
{
    char pattern[200];
    long value;
    MPI_Request request;
    begin();
    MPI_Win_lock_all(0, win);
    snprintf(pattern, sizeof pattern, "%sthe ghost of rank 1 \\(pid %d\\) to answer an operation",
             IN_WINDOW, ghost_of(1));
    for (int by_request = 0; by_request < 2; by_request++) {
        meet();
        known = lseek(STDERR_FILENO, 0, SEEK_END);
        if (rank == 1)
            stop_ghost_of(1);
        meet();
        if (rank == 1) {
            await_line(pattern);
            resume_ghost_of(1);
        } else if (by_request) {
            RMA(1, MPI_Rget(&value, 1, MPI_LONG, 1, 0, 1, MPI_LONG, win, &request));
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            check_remote(1, 1, 0, 0, win);
        }
    }
    MPI_Win_unlock_all(win);
    close_window();
}

int main(int argc, char **argv)
{
    publish_pid();
    dup2(open("messages", O_RDWR | O_CREAT | O_APPEND, 0600), STDERR_FILENO);
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(lock), CASE(lock_held_from_elsewhere),
                     CASE(active_target), CASE(extensions), CASE(stopped_ghost));
}

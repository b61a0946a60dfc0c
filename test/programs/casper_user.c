/* A program written for Casper. The argument of `windows` is their async_config, if any. */
#include "harness.h"

#include <casper.h>

static void ghost_size(void)
{
    int ghosts = -1;
    CHECK_EQUAL(CSP_ghost_size(&ghosts), 0);
    CHECK_EQUAL(ghosts, numeric_argument());
    CHECK_EQUAL(CSP_ghost_size(NULL), -1);
}

static void windows(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "epochs_used", "lockall|fence");
    if (*argument)
        MPI_Info_set(info, "async_config", argument);
    MPI_Win win;
    long *mine, one = 1;
    MPI_Win_allocate(sizeof *mine, sizeof *mine, info, MPI_COMM_WORLD, &mine, &win);
    MPI_Info_free(&info);
    count_window(MPI_COMM_WORLD);
    *mine = rank;
    MPI_Win_fence(0, win);
    add_longs(&one, 1, next, 0, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    barrier();
    MPI_Win_lock_all(0, win);
    check_remote(1, next, 0, next + 1, win);
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(ghost_size), CASE(windows));
}

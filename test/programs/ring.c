/* The smallest RMA program: each rank puts to the next, and fetches from every rank. */
#include "harness.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    join_world();

    /* A whole page, which an unserved window needs to be safe from pmodels/mpich#6140. */
    MPI_Win win;
    long *mine = window_on(MPI_COMM_WORLD, sysconf(_SC_PAGESIZE), sizeof *mine, &win);
    long value = 100 + next;
    MPI_Win_lock_all(0, win);
    put_longs(&value, 1, next, 0, win);
    settle(win);
    CHECK_EQUAL(*mine, 100 + rank);
    for (int target = 0; target < size; target++)
        CHECK_EQUAL(fetch_long(0, MPI_NO_OP, target, 0, win), 100 + target);
    unlock_and_free(&win);

    print_tally();
    MPI_Finalize();
    return 0;
}

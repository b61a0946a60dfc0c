/* Windows where memory is short. The argument is a size in MiB. */
#include "harness.h"

static bool try_window(MPI_Aint bytes, MPI_Win *win)
{
    void *base;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    int error = (flavour_is("shared") ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, win);
    int failures = error != MPI_SUCCESS;
    MPI_Allreduce(MPI_IN_PLACE, &failures, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    CHECK_EQUAL(failures, error ? size : 0);
    if (error) {
        CHECK_EQUAL(error, MPI_ERR_NO_MEM);
        CHECK(*win == MPI_WIN_NULL);
        return false;
    }
    count_window(MPI_COMM_WORLD);
    memset(base, 1, bytes);
    return true;
}

static void go_on(void)
{
    MPI_Win win;
    long one = 1, *base = window_of_longs(1, &win);
    MPI_Win_lock_all(0, win);
    add_longs(&one, 1, next, 0, win);
    settle(win);
    CHECK_EQUAL(*base, 1);
    unlock_and_free(&win);
}

static void too_much_on_the_last_rank(void)
{
    MPI_Win win;
    CHECK(!try_window(rank == size - 1 ? numeric_argument() * MIB : KIB, &win));
    go_on();
}

static void granted(void)
{
    MPI_Win win;
    CHECK(try_window(numeric_argument() * MIB, &win));
    MPI_Win_free(&win);
    go_on();
}

/* All ranks at once take ever smaller windows, up to the last that there is room for. The first
 * would fit any one of them. Then they give it all back, and can have as much again. */
static void to_the_brim(void)
{
    enum { MOST = 200 };
    MPI_Win windows[MOST];
    long totals[2] = {0};
    for (int pass = 0; pass < LENGTH(totals); pass++) {
        int count = 0;
        for (MPI_Aint bytes = numeric_argument() * MIB; bytes >= 64 * KIB && count < MOST;) {
            if (try_window(bytes, &windows[count]))
                totals[pass] += bytes, count++;
            else
                bytes /= 2;
        }
        CHECK(count < MOST);
        CHECK(size * totals[pass] > numeric_argument() * MIB / 2);
        while (count > 0)
            MPI_Win_free(&windows[--count]);
        barrier();
    }
    go_on();
}

static void leave_untouched(MPI_Aint bytes)
{
    char *base;
    MPI_Win win;
    (flavour_is("shared") ? MPI_Win_allocate_shared : MPI_Win_allocate)(
        bytes / size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    *base = 1;
}

/* The argument is the node's memory. Windows of half of that add up to far more. One that exceeds
 * only what is free is granted while errors are fatal, and the last ends the job. */
static void sparse(void)
{
    MPI_Aint node = numeric_argument() * MIB;
    for (int i = 0; i < 6; i++)
        leave_untouched(node / 2);
    leave_untouched(node - MIB);
    if (rank == 0)
        dprintf(STDOUT_FILENO, "granted\n");
    barrier();
    leave_untouched(node * 3 / 2);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(too_much_on_the_last_rank), CASE(granted),
                     CASE(to_the_brim), CASE(sparse));
}

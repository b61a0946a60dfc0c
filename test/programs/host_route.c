/* What the host route carries, and what it leaves to the ghosts. The suite reads the report. */
#include "board.h"
#include "calls.h"
#include "extensions.h"

static void round_trip(enum call put, enum call get, int count, long at)
{
    static int round;
    long *values = longs_of(count, 0), *results = longs_of(count, 0);
    describe("%s and %s of %d longs", calls[put].name, calls[get].name, count);
    fill_series(values, count, stamp(++round, rank));
    struct arguments arguments = on_longs(values, results, count, next, place(next, at), win);
    perform(put, &arguments);
    MPI_Win_flush_local(next, win);
    fill_longs(values, count, -1);
    MPI_Win_flush(next, win);
    meet();
    CHECK_SERIES(mine + at, count, stamp(round, previous));
    perform(get, &arguments);
    if (get != RGET)
        MPI_Win_flush_local_all(win);
    CHECK_SERIES(results, count, stamp(round, rank));
    meet();
    free(values);
    free(results);
}

/* Each new window is larger than any before it, so the ghost's mapping must grow. No target is in
 * MPI when its data comes. */
static void contiguous_transfers(void)
{
    open_board();
    for (long longs = LONGEST + 3; longs < 8 * MIB; longs *= 7) {
        open_window(longs, 0);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
        for (int i = 1; i < LENGTH(lengths); i++) {
            round_trip(PUT, GET, lengths[i], 3);
            round_trip(RPUT, RGET, lengths[i], longs - lengths[i]);
        }
        MPI_Win_unlock_all(win);
        close_window();
    }
}

static void everything_else(void)
{
    long values[2] = {1, 2}, results[2];
    MPI_Datatype strided = vector_of(2, 1, 2, MPI_LONG);
    open_window(3, 1);
    MPI_Win_lock_all(0, win);
    for (enum call call = 0; call < CALLS; call++) {
        struct arguments arguments = on_longs(values, results, 2, next, 0, win);
        if (!calls[call].atomic)
            arguments.remote = (struct items){1, strided};
        perform(call, &arguments);
        MPI_Win_flush(next, win);
    }
    CHECK_EQUAL(results[1], 2);
    put_counted(values, 2, next, 0, 0);
    await_exactly(0, 1);
    unlock_and_free(&win);
    MPI_Type_free(&strided);
}

/* The host would take these to whatever lies beside the window in the ghost's mapping. */
static void ranges_are_still_checked(void)
{
    long values[2] = {1, 2};
    open_window(2, 0);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_EQUAL(error_class(MPI_Put(values, 2, MPI_LONG, next, 0, 2, MPI_LONG, win)),
                MPI_ERR_RMA_SYNC);
    MPI_Win_fence(0, win);
    CHECK_EQUAL(error_class(MPI_Put(values, 2, MPI_LONG, next, 1, 2, MPI_LONG, win)),
                MPI_ERR_RMA_RANGE);
    put_longs(values, 1, next, 0, win);
    MPI_Win_fence(0, win);
    CHECK(mine[0] == 1 && mine[1] == 0);
    close_window();
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(contiguous_transfers), CASE(everything_else),
                     CASE(ranges_are_still_checked));
}

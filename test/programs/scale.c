/* Jobs with many ranks. They take long to start on a small machine, so one case does it all. */
#include "extensions.h"

enum { PUT, MULTICAST, SUM, EXCHANGE, COUNTERS };
enum { WINDOWS = 32, PIECE = 3 };

static void standard_calls(void)
{
    long value = stamp(0, rank), one = 1, fetched[MAX_RANKS];
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < size; i++) {
        put_longs(&value, 1, (rank + i) % size, rank, win);
        add_longs(&one, 1, (rank + i) % size, size, win);
    }
    settle(win);
    for (int i = 0; i < size; i++)
        get_longs(&fetched[i], 1, i, size, win);
    MPI_Win_unlock_all(win);
    CHECK_ALL(fetched, size, size);
    for (int origin = 0; origin < size; origin++)
        CHECK_EQUAL(mine[origin], stamp(0, origin));
    barrier();

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    get_longs(&value, 1, 0, size, win);
    MPI_Win_flush(0, win);
    value++;
    put_longs(&value, 1, 0, size, win);
    MPI_Win_unlock(0, win);
    barrier();
    CHECK_EQUAL(mine[size], rank == 0 ? 2 * size : size);
}

static void extensions(void)
{
    long values[MAX_RANKS * PIECE], summed = 2 * size, exchanged = summed + PIECE;
    struct targets to = {0};
    fill_series(values, size * PIECE, stamp(1, rank));
    for (int target = 0; target < size; target++) {
        add_target(&to, target, size + rank, MULTICAST);
        put_counted(values + target, 1, target, rank, PUT);
    }
    multicast(values, 1, &to);
    sum_counted(values, PIECE, summed, SUM);
    exchange_counted(values, PIECE, exchanged, EXCHANGE);
    for (int counter = 0; counter < COUNTERS; counter++)
        await_exactly(counter, counter <= MULTICAST ? size : 1);
    long total = 0;
    for (int origin = 0; origin < size; origin++) {
        total += stamp(1, origin);
        CHECK_EQUAL(mine[origin], stamp(1, origin) + rank);
        CHECK_EQUAL(mine[size + origin], stamp(1, origin));
        CHECK_SERIES(mine + exchanged + origin * PIECE, PIECE, stamp(1, origin) + rank * PIECE);
    }
    for (int i = 0; i < PIECE; i++)
        CHECK_EQUAL(mine[summed + i], total + i * size);
}

static void everything(void)
{
    open_window((2 + PIECE) * size + PIECE, COUNTERS);
    standard_calls();
    barrier();
    extensions();
    close_window();
}

/* The suite reads what the tables cost. With the argument 1, size and unit differ between ranks. */
static void many_windows(void)
{
    MPI_Win windows[WINDOWS];
    long *parts[WINDOWS], uneven = numeric_argument();
    for (int i = 0; i < WINDOWS; i++)
        parts[i] = window_on(MPI_COMM_WORLD, (2 + uneven * rank) * sizeof(long),
                             uneven && rank % 2 ? 1 : sizeof(long), &windows[i]);
    for (int i = 0; i < WINDOWS; i++) {
        long value = stamp(i, rank), last = 1 + uneven * next;
        MPI_Win_fence(0, windows[i]);
        put_longs(&value, 1, next, uneven && next % 2 ? last * (long)sizeof(long) : last,
                  windows[i]);
        MPI_Win_fence(0, windows[i]);
        CHECK_EQUAL(parts[i][1 + uneven * rank], stamp(i, previous));
        MPI_Win_free(&windows[i]);
    }
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(everything), CASE(many_windows));
}

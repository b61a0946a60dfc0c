/* Far more operations than the library keeps in flight, with one completion at the end. */
#include "harness.h"

enum { MANY = 20000 };

static MPI_Win win;

static void small_updates(void)
{
    long *mine = window_of_longs(1 + MANY, &win), *values = longs_of(MANY, 0), one = 1;
    MPI_Win_fence(0, win);
    for (int i = 0; i < MANY; i++) {
        values[i] = i;
        put_longs(&values[i], 1, next, 1 + i, win);
        add_longs(&one, 1, i % size, 0, win);
    }
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*mine, MANY);
    CHECK_BYTES(mine + 1, values, MANY * sizeof *values);
    MPI_Win_free(&win);
    free(values);
}

static void fetches_keep_their_order(void)
{
    long *tickets = longs_of(MANY, -1), one = 1;
    window_of_longs(size, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < MANY; i++)
        RMA(i % size, MPI_Fetch_and_op(&one, &tickets[i], MPI_LONG, i % size, rank, MPI_SUM, win));
    MPI_Win_unlock_all(win);
    for (int i = 0; i < MANY; i++)
        CHECK_EQUAL(tickets[i], i / size);
    MPI_Win_free(&win);
    free(tickets);
}

static void outstanding_requests(void)
{
    const int counts[] = {127, 128, 129, 3000};
    long *mine = window_of_longs(3000, &win), *fetched = longs_of(3000, -1);
    MPI_Request *requests = allocate(3000 * sizeof(MPI_Request));
    for (int i = 0; i < 3000; i++)
        mine[i] = i;
    MPI_Win_lock_all(0, win);
    settle(win);
    for (int c = 0; c < LENGTH(counts); c++) {
        fill_longs(fetched, counts[c], -1);
        for (int i = 0; i < counts[c]; i++)
            RMA(next, MPI_Rget(&fetched[i], 1, MPI_LONG, next, i, 1, MPI_LONG, win, &requests[i]));
        for (int i = counts[c] - 1; i >= 0; i--) {
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
            CHECK_EQUAL(fetched[i], i);
        }
    }
    unlock_and_free(&win);
    free(requests);
    free(fetched);
}

/* Everyone aims at one target, with sizes on both sides of an inline message and of a chunk. */
static void large_and_small_at_one_target(void)
{
    enum { ROUNDS = 100, LARGEST = 40000 };
    const int counts[] = {1, 1000, 1100, LARGEST};
    long *mine = window_of_longs(2 * LARGEST, &win), *ones = longs_of(LARGEST, 1);
    long *fetched = longs_of(ROUNDS * 2000, -1);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LENGTH(counts); i++)
            add_longs(ones, counts[i], 0, 0, win);
        get_longs(fetched + round * 2000, 2000, 0, LARGEST, win);
    }
    settle(win);
    CHECK_ALL(fetched, ROUNDS * 2000, 0);
    for (int i = 0, from = 0; rank == 0 && i < LENGTH(counts); from = counts[i++])
        CHECK_ALL(mine + from, counts[i] - from, (LENGTH(counts) - i) * ROUNDS * size);
    unlock_and_free(&win);
    free(ones);
    free(fetched);
}

/* A lock that is not yet granted must hold back everything queued behind it, and nothing else. */
static void behind_a_lock(void)
{
    long *mine = window_of_longs(1, &win), one = 1;
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    barrier();
    if (rank == 0) {
        dawdle();
        MPI_Win_sync(win);
        CHECK_EQUAL(*mine, 0);
    } else {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        for (int i = 0; i < 1000; i++)
            add_longs(&one, 1, 0, 0, win);
    }
    MPI_Win_unlock(0, win);
    barrier();
    CHECK_EQUAL(*mine, rank == 0 ? 1000 * (size - 1) : 0);
    MPI_Win_free(&win);
}

/* As Global Arrays does: a new type for each patch, freed before the operation completes. */
static void a_type_for_each_operation(void)
{
    enum { SIDE = 16, ROUNDS = 3000 };
    long *mine = window_of_longs(SIDE * SIDE, &win), *ones = longs_of(SIDE * SIDE, 1);
    long expected[SIDE * SIDE] = {0};
    uint64_t state = 1;
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < ROUNDS; round++) {
        int starts[2], sizes[2];
        for (int axis = 0; axis < 2; axis++) {
            starts[axis] = random_below(&state, SIDE);
            sizes[axis] = 1 + random_below(&state, SIDE - starts[axis]);
        }
        MPI_Datatype patch;
        MPI_Type_create_subarray(2, (int[]){SIDE, SIDE}, sizes, starts, MPI_ORDER_C, MPI_LONG,
                                 &patch);
        MPI_Type_commit(&patch);
        RMA(next, MPI_Accumulate(ones, 1, patch, next, 0, 1, patch, MPI_SUM, win));
        MPI_Type_free(&patch);
        for (int row = starts[0]; row < starts[0] + sizes[0]; row++)
            for (int column = starts[1]; column < starts[1] + sizes[1]; column++)
                expected[row * SIDE + column]++;
    }
    settle(win);
    CHECK_BYTES(mine, expected, sizeof expected);
    unlock_and_free(&win);
    free(ones);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(small_updates), CASE(fetches_keep_their_order),
                     CASE(outstanding_requests), CASE(large_and_small_at_one_target),
                     CASE(behind_a_lock), CASE(a_type_for_each_operation));
}

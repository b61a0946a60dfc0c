/* MPI_Win_lock_all holds every lock when it returns. Rank 0 and the last rank lie on different
 * nodes, if there are several. */
#include "board.h"

static MPI_Win win;

/* The suite counts the messages. */
static void uncontended(void)
{
    window_of_longs(1, &win);
    for (int round = 0; rank == 0 && round < 10; round++) {
        CHECK_EQUAL(MPI_Win_lock_all(0, win), MPI_SUCCESS);
        MPI_Win_unlock_all(win);
    }
    barrier();
    MPI_Win_free(&win);
}

/* No operation has touched them when the writers come. Each takes its own lock and then the next,
 * which would deadlock with a reader that locked late. */
static void writers_wait_for_untouched_ranks(void)
{
    open_board();
    long *mine = window_of_longs(1, &win);
    if (rank == 0)
        MPI_Win_lock_all(0, win);
    meet();
    if (rank == 0) {
        dawdle();
        for (int target = size - 1; target >= 0; target--)
            check_remote(1, target, 0, 0, win);
        MPI_Win_unlock_all(win);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
        *mine = 1;
        if (next > rank) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
            MPI_Win_unlock(next, win);
        }
        MPI_Win_unlock(rank, win);
    }
    MPI_Win_free(&win);
}

/* Each rank in turn is in the way, and meanwhile wants all that follow it. */
static void a_writer_in_the_way_can_go_on(void)
{
    open_board();
    long *mine = window_of_longs(1, &win);
    for (int writer = 1; writer < size; writer++) {
        if (rank == writer)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, writer, 0, win);
        meet();
        if (rank == 0) {
            MPI_Win_lock_all(0, win);
            check_remote(1, writer, 0, writer, win);
            MPI_Win_unlock_all(win);
        } else if (rank == writer) {
            dawdle();
            for (int later = writer + 1; later < size; later++) {
                MPI_Win_lock(MPI_LOCK_EXCLUSIVE, later, 0, win);
                MPI_Win_unlock(later, win);
            }
            *mine = writer;
            MPI_Win_unlock(writer, win);
        }
        meet();
    }
    MPI_Win_free(&win);
}

/* Writers move a unit between two ranks, so a reader of all must always find the same sum. */
static void readers_see_no_half_of_a_change(void)
{
    uint64_t state = rank;
    long words[MAX_RANKS];
    const int last = size - 1;
    CHECK(last > 0);
    window_of_longs(1, &win);
    for (int round = 0; round < 40; round++) {
        if (random_below(&state, 2)) {
            long sum = 0;
            MPI_Win_lock_all(0, win);
            for (int target = 0; target < size; target++)
                get_longs(&words[target], 1, target, 0, win);
            MPI_Win_unlock_all(win);
            for (int target = 0; target < size; target++)
                sum += words[target];
            CHECK_EQUAL(sum, 0);
            continue;
        }
        int low = random_below(&state, last), high = low + 1 + random_below(&state, last - low);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, low, 0, win);
        fetch_long(-1, MPI_SUM, low, 0, win);
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, high, 0, win);
        fetch_long(1, MPI_SUM, high, 0, win);
        MPI_Win_unlock(low, win);
        MPI_Win_unlock(high, win);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(uncontended), CASE(writers_wait_for_untouched_ranks),
                     CASE(a_writer_in_the_way_can_go_on), CASE(readers_see_no_half_of_a_change));
}

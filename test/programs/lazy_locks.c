/* MPI_Win_lock_all on a window of more than WRAITH_EAGER_LOCKS ranks. Rank 0 and the last rank lie
 * on different nodes. */
#include "board.h"
#include "calls.h"

static MPI_Win win;

/* The suite counts the messages. */
static void one_target_of_many(void)
{
    window_of_longs(1, &win);
    for (int round = 0; rank == 0 && round < 10; round++) {
        MPI_Win_lock_all(0, win);
        MPI_Win_flush_all(win);
        MPI_Win_flush(size - 2, win);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, size - 1, 0, win), round);
        MPI_Win_unlock_all(win);
    }
    MPI_Win_free(&win);
}

static void an_untouched_rank_is_not_locked(void)
{
    int last = size - 1;
    open_board();
    window_of_longs(1, &win);
    if (rank == last)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
    meet();
    if (rank == 0) {
        MPI_Win_lock_all(0, win);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, last - 1, 0, win), 0);
        MPI_Win_unlock_all(win);
    }
    meet();
    if (rank == last)
        MPI_Win_unlock(last, win);
    MPI_Win_free(&win);
}

/* Each call in turn is the first. It waits for the holder, and then keeps the next one out until
 * the epoch ends. */
static void the_first_operation_takes_the_lock(void)
{
    enum { EARLY = 1, RELEASED, SECOND };
    int last = size - 1;
    open_board();
    long *mine = window_of_longs(2, &win);
    for (enum call call = 0; call < CALLS; call++) {
        describe("%s", calls[call].name);
        if (rank == last) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
            fill_longs(mine, 2, EARLY);
        }
        meet();
        if (rank == 0) {
            long value = 0, result = RELEASED;
            struct arguments arguments = on_longs(&value, &result, 1, last, 0, win);
            MPI_Win_lock_all(0, win);
            perform(call, &arguments);
            MPI_Win_flush(last, win);
            CHECK_EQUAL(result, RELEASED);
            pass_turn();
            dawdle();
            fetch_long(SECOND, MPI_REPLACE, last, 1, win);
            MPI_Win_unlock_all(win);
        } else if (rank == last) {
            dawdle();
            CHECK_EQUAL(*mine, EARLY);
            *mine = RELEASED;
            MPI_Win_unlock(last, win);
            await_turn(1 + call);
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, last, 0, win);
            CHECK_EQUAL(mine[1], SECOND);
            MPI_Win_unlock(last, win);
        }
        meet();
    }
    MPI_Win_free(&win);
}

/* Needs two nodes of two ranks. The even ranks lock all, an odd one queues for each of them, and
 * only then do the even ones reach for each other. Nobody waits with an exclusive lock in hand, so
 * this is a correct program, and no order of granting may make it hang. */
static void writers_queue_between_two_readers(void)
{
    open_board();
    window_of_longs(1, &win);
    if (rank % 2 == 0)
        MPI_Win_lock_all(0, win);
    meet();
    if (rank % 2 == 0) {
        for (int i = 0; i < 10; i++)
            dawdle();
        CHECK_EQUAL(fetch_long(1, MPI_SUM, 2 - rank, 0, win), 0);
        MPI_Win_unlock_all(win);
    } else {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank - 1, 0, win);
        MPI_Win_unlock(rank - 1, win);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(
        MPI_THREAD_SINGLE, CASE(one_target_of_many), CASE(an_untouched_rank_is_not_locked),
        CASE(the_first_operation_takes_the_lock), CASE(writers_queue_between_two_readers));
}

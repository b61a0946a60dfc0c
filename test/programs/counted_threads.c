/* The extensions under MPI_THREAD_MULTIPLE. */
#include "extensions.h"
#include "workers.h"

enum { THREADS = 3, ROUNDS = 45, READY = THREADS };

/* Each thread runs a ring of its own, and so waits while the others must go on. The last also
 * makes and frees channels, and the first runs reductions. */
static void pass_round(int thread)
{
    long *values = longs_of(LONGEST, 0), slot = thread * LONGEST, one = 1;
    struct targets to = {0};
    add_target(&to, next, slot, thread);
    for (int round = 0; round < ROUNDS; round++) {
        int count = lengths[(round + thread) % LENGTH(lengths)];
        describe("thread %d, round %d", thread, round);
        fill_series(values, count, stamp(round, rank));
        if (thread == 0) {
            put_counted(values, count, next, slot, thread);
            sum_counted(&one, 1, THREADS * LONGEST, 2 * THREADS);
            await_exactly(2 * THREADS, 1 + round);
            CHECK_EQUAL(mine[THREADS * LONGEST], size);
        } else if (thread == 1) {
            multicast(values, count, &to);
        } else {
            wraith_channel channel = channel_to(values, count, &to);
            RMA(next, wraith_channel_start(channel));
            OK(wraith_channel_free(&channel));
        }
        await_exactly(thread, 1 + round);
        CHECK_SERIES(mine + slot, count, stamp(round, previous));
        notify(previous, READY + thread);
        await_exactly(READY + thread, 1 + round);
    }
    free(values);
}

static void a_ring_for_each_thread(void)
{
    open_window(THREADS * LONGEST + 1, 2 * THREADS + 1);
    in_threads(THREADS, pass_round);
    close_window();
}

/* One thread's flush or counted write sends off messages that another is still filling. */
static void add_in_bursts(int thread)
{
    long *ones = longs_of(LONGEST, 1), tickets[100];
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < LENGTH(tickets); i++)
            RMA(next, MPI_Fetch_and_op(ones, &tickets[i], MPI_LONG, next,
                                       place(next, LONGEST + thread), MPI_SUM, win));
        add_counted(ones, round % 9 ? 1 : LONGEST, next, 0, 0);
        MPI_Win_flush(next, win);
        CHECK_SERIES(tickets, LENGTH(tickets), round * LENGTH(tickets));
    }
    OK(wraith_counter_wait(win, 0, THREADS * ROUNDS));
    CHECK_EQUAL(*mine, THREADS * ROUNDS);
    CHECK_ALL(mine + 1, LONGEST - 1, THREADS * ROUNDS / 9);
    free(ones);
}

static void one_counter_for_all_threads(void)
{
    open_window(LONGEST + THREADS, 1);
    MPI_Win_lock_all(0, win);
    in_threads(THREADS, add_in_bursts);
    MPI_Win_unlock_all(win);
    close_window();
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_MULTIPLE, CASE(a_ring_for_each_thread),
                     CASE(one_counter_for_all_threads));
}

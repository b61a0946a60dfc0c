/* Flow control: operations that wait at their origin, peers that stall, and floods. */
#include "board.h"
#include "calls.h"
#include "extensions.h"

/* In longs: more than an origin may have in flight as accumulates. */
enum { HUGE = 5 * MIB };

/* Everything that an origin can do, on the first LONGEST longs of a target that nobody else
 * writes to. Returns once all of it is complete. */
static void work_on(int target)
{
    long *values = longs_of(LONGEST, 1);
    struct targets to = {0};
    add_target(&to, target, 0, 0);
    multicast(values, LONGEST, &to);
    MPI_Win_flush(target, win);
    for (int round = 0; round < 50; round++) {
        add_longs(values, LONGEST, target, 0, win);
        for (int i = 0; i < 200; i++)
            add_longs(values, 1, target, i, win);
        add_counted(values, 200, target, 0, 0);
    }
    MPI_Win_flush(target, win);
    check_remote(200, target, 0, 151, win);
    check_remote(LONGEST - 200, target, 200, 51, win);
    free(values);
}

/* No call may wait for the stopped ghost. The datatype is gone before its chunks leave. */
static void long_operations_return_at_once(void)
{
    int target = size - 1;
    long *values = longs_of(rank == 0 ? HUGE : 0, 1), *results = longs_of(rank == 0 ? HUGE : 0, 0);
    long last = 2 * HUGE - 1, one = 1, three = 3, seen[2] = {0};
    open_board();
    open_window(rank == target ? 2 * HUGE : 0, 0);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == 0) {
        MPI_Datatype odd = vector_of(HUGE, 1, 2, MPI_LONG);
        MPI_Request request;
        int done;
        stop_ghost_of(target);
        RMA(target, MPI_Accumulate(values, HUGE, MPI_LONG, target, 1, 1, odd, MPI_SUM, win));
        RMA(target, MPI_Rget_accumulate(values, HUGE, MPI_LONG, results, HUGE, MPI_LONG, target, 1,
                                        1, odd, MPI_SUM, win, &request));
        RMA(target, MPI_Fetch_and_op(&one, &seen[0], MPI_LONG, target, last, MPI_SUM, win));
        RMA(target, MPI_Compare_and_swap(&one, &three, &seen[1], MPI_LONG, target, last, win));
        MPI_Type_free(&odd);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        CHECK(!done);
        resume_ghost_of(target);
        for (int attempt = 0; !done; attempt++) {
            relax(attempt % 100);
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        }
        CHECK_ALL(results, HUGE, 1);
        MPI_Win_flush(target, win);
        CHECK_SERIES(seen, 2, 2);
        check_remote(1, target, last, 1, win);
    }
    meet();
    for (long i = 0; rank == target && i < last; i += 1001)
        CHECK_EQUAL(mine[i], i % 2 * 2);
    unlock_and_free(&win);
    free(values);
    free(results);
}

/* Whatever gives the buffer back must first send the chunks that still wait. */
static void every_completion_sends_what_waits(void)
{
    enum { REQUEST, FLUSH_LOCAL, FLUSH_LOCAL_ALL, UNLOCK, COMPLETE, FENCE, WAYS };
    int target = size - 1, origin = 0;
    long *values = longs_of(rank == origin ? HUGE : 0, 0);
    MPI_Group peer = group_of(1, rank == origin ? &target : &origin);
    open_window(rank == target ? HUGE : 0, 0);
    for (int way = 0; way < WAYS; way++) {
        struct arguments arguments = on_longs(values, NULL, HUGE, target, 0, win);
        describe("way %d", way);
        if (way == FENCE)
            MPI_Win_fence(0, win);
        if (way == COMPLETE && rank == target) {
            MPI_Win_post(peer, 0, win);
            MPI_Win_wait(win);
            CHECK_EQUAL(mine[HUGE - 1], 1 + way);
        }
        if (rank == origin) {
            fill_longs(values, HUGE, 1 + way);
            if (way != FENCE)
                OK(way == COMPLETE ? MPI_Win_start(peer, 0, win)
                                   : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win));
            perform(way == REQUEST ? RACCUMULATE : ACCUMULATE, &arguments);
            OK(way == FLUSH_LOCAL       ? MPI_Win_flush_local(target, win)
               : way == FLUSH_LOCAL_ALL ? MPI_Win_flush_local_all(win)
               : way == UNLOCK          ? MPI_Win_unlock(target, win)
               : way == COMPLETE        ? MPI_Win_complete(win)
               : way == FENCE           ? MPI_Win_fence(MPI_MODE_NOSUCCEED, win)
                                        : MPI_SUCCESS);
            for (long i = HUGE - 1; i >= 0; i -= 512)
                values[i] = -1;
            if (way < UNLOCK)
                MPI_Win_unlock(target, win);
        } else if (way == FENCE) {
            MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
        }
        barrier();
        CHECK_ALL(mine, rank == target ? HUGE : 0, 1 + way);
        barrier();
    }
    close_window();
    MPI_Group_free(&peer);
    free(values);
}

/* Needs three nodes of one rank. Ranks 0 and 1 each have more for the stopped ghost than they may
 * send, and still finish their work on each other. The short operations beside the long one are
 * few, since one that finds the allowance used up waits in its call. */
static void past_a_stopped_ghost(void)
{
    enum { STOPPED = 2, BEHIND = 100, BESIDE = 20 };
    long *ones = longs_of(HUGE, 1);
    open_board();
    open_window(rank == STOPPED ? HUGE + 1 : LONGEST, 1);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == STOPPED)
        stop_ghost_of(STOPPED);
    meet();
    if (rank != STOPPED) {
        add_longs(ones, HUGE, STOPPED, 0, win);
        for (int i = 0; i < BEHIND + BESIDE; i++)
            add_longs(ones, 1, STOPPED, i < BEHIND ? 0 : HUGE, win);
        work_on(1 - rank);
    } else {
        CHECK_EQUAL(fetch_long(0, MPI_NO_OP, STOPPED, 0, win), 0);
    }
    meet();
    if (rank == STOPPED)
        resume_ghost_of(STOPPED);
    settle(win);
    if (rank == STOPPED) {
        CHECK_EQUAL(*mine, 2 + 2 * BEHIND);
        CHECK_EQUAL(mine[HUGE], 2 * BESIDE);
        CHECK_ALL(mine + 1, HUGE - 1, 2);
    }
    unlock_and_free(&win);
    free(ones);
}

/* Rank 0 asks for long and short answers and then makes no call, while rank 1 uses the same ghost.
 * Both must lie on another node than the last rank. */
static void past_an_origin_that_takes_no_answers(void)
{
    enum { SHORT_ONES = 5000 };
    int target = size - 1;
    long *results = longs_of(rank == 0 ? 2 * HUGE + SHORT_ONES : 0, -1);
    open_board();
    open_window(rank == target ? LONGEST + HUGE : 0, 1);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == 0) {
        for (int i = 0; i < SHORT_ONES; i++)
            get_longs(results + 2 * HUGE + i, 1, target, LONGEST, win);
        stop_ghost_of(target);
        RMA(target, MPI_Get_accumulate(NULL, 0, MPI_LONG, results, HUGE, MPI_LONG, target, LONGEST,
                                       HUGE, MPI_LONG, MPI_NO_OP, win));
        get_longs(results + HUGE, HUGE, target, LONGEST, win);
        resume_ghost_of(target);
    }
    meet();
    if (rank == 1)
        work_on(target);
    meet();
    unlock_and_free(&win);
    CHECK_ALL(results, rank == 0 ? 2 * HUGE + SHORT_ONES : 0, 0);
    free(results);
}

/* The ghost reads a chunk when it gives it a buffer, so those that miss the target's stores are the
 * ones that it held at once. Its answers must need rank 0's help. */
static void an_origin_holds_four_of_a_ghosts_buffers(void)
{
    enum { CHUNK = 256 * 1024 / sizeof(long), COUNT = 16 * CHUNK };
    int target = size - 1;
    long *results = longs_of(COUNT, 0), early = 0;
    open_board();
    open_window(COUNT, 1);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == 0) {
        stop_ghost_of(target);
        RMA(target, MPI_Get_accumulate(NULL, 0, MPI_LONG, results, COUNT, MPI_LONG, target, 0,
                                       COUNT, MPI_LONG, MPI_NO_OP, win));
        resume_ghost_of(target);
    }
    meet();
    usleep(100000);
    fill_longs(mine, COUNT, 1);
    meet();
    unlock_and_free(&win);
    for (int i = 0; rank == 0 && i < COUNT; i++)
        early += results[i] == 0;
    CHECK(early <= 4L * CHUNK);
    free(results);
}

/* Where the MPI library sends even a few KiB only with the sender's help, rank 0 leaves such
 * messages half sent, and short ones behind them that must not overtake. The layout is as above. */
static void past_messages_that_need_their_sender(void)
{
    enum { ROUNDS = 3, INLINE = 1000 };
    int target = size - 1;
    long *ones = longs_of(INLINE, 1), two = 2;
    open_board();
    open_window(rank == target ? LONGEST + INLINE : 0, 1);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == 0) {
        stop_ghost_of(target);
        for (int round = 0; round < ROUNDS; round++) {
            add_longs(ones, INLINE, target, LONGEST, win);
            RMA(target,
                MPI_Accumulate(&two, 1, MPI_LONG, target, LONGEST, 1, MPI_LONG, MPI_PROD, win));
        }
        resume_ghost_of(target);
    }
    meet();
    if (rank == 1)
        work_on(target);
    meet();
    settle(win);
    if (rank == target) {
        CHECK_EQUAL(mine[LONGEST], (2 << ROUNDS) - 2);
        CHECK_ALL(mine + LONGEST + 1, INLINE - 1, ROUNDS);
    }
    unlock_and_free(&win);
    free(ones);
}

/* The argument scales the flood, and the suite compares the ghost's memory. The ghost is stopped at
 * first, so whatever the origins are willing to send piles up. */
static void flood(void)
{
    enum { SHORT_ONES = 2000, INLINE = 1000 };
    int target = size - 1, rounds = (int)numeric_argument();
    long *ones = longs_of(LONGEST, 1);
    open_board();
    open_window(LONGEST + 8000, 2);
    MPI_Win_lock_all(0, win);
    meet();
    if (rank == target)
        stop_ghost_of(target);
    meet();
    if (rank == target) {
        usleep(200000);
        resume_ghost_of(target);
    }
    for (int round = 0; round < rounds; round++) {
        add_longs(ones, LONGEST, target, 0, win);
        for (int i = 0; i < SHORT_ONES; i++)
            add_longs(ones, 1, target, 0, win);
        for (int i = 0; i < 50; i++)
            add_longs(ones, INLINE, target, 0, win);
    }
    for (int round = 0; round < rounds; round++) {
        for (int i = 0; i < 50; i++)
            add_counted(ones, INLINE, target, 0, 0);
        sum_counted(ones, 8000, LONGEST, 1);
    }
    await_exactly(1, rounds);
    settle(win);
    CHECK_EQUAL(*mine, rank == target ? (long)size * rounds * (SHORT_ONES + 101) : 0);
    CHECK_ALL(mine + LONGEST, 8000, size);
    unlock_and_free(&win);
    free(ones);
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(long_operations_return_at_once),
                     CASE(every_completion_sends_what_waits), CASE(past_a_stopped_ghost),
                     CASE(past_an_origin_that_takes_no_answers),
                     CASE(an_origin_holds_four_of_a_ghosts_buffers),
                     CASE(past_messages_that_need_their_sender), CASE(flood));
}

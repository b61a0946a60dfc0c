/* Counted puts and accumulates. Unless a case says otherwise, no epoch is open. */
#include "board.h"
#include "buffers.h"
#include "extensions.h"

enum { DATA, READY, COUNTERS };

/* Returns once every rank has looked at what it got. */
static void all_ready(int round)
{
    for (int target = 0; target < size; target++)
        notify(target, READY);
    OK(wraith_counter_wait(win, READY, (1 + round) * size));
}

/* To every rank, ourselves too. The buffer is overwritten as soon as each call returns. */
static void every_length(void)
{
    enum { SLOT = LONGEST + 1 };
    long *values = longs_of(LONGEST, 0);
    open_window(size * SLOT, COUNTERS);
    for (int round = 0; round < 2 * LENGTH(lengths); round++) {
        int count = lengths[round / 2], adds = round % 2;
        describe("%s of %d longs", adds ? "accumulate" : "put", count);
        for (int target = 0; target < size; target++) {
            if (adds)
                fill_longs(values, count, stamp(round, 0) - stamp(round - 1, 0));
            else
                fill_series(values, count, stamp(round, rank));
            (adds ? add_counted : put_counted)(values, count, target, rank * SLOT, DATA);
            fill_longs(values, count, -1);
        }
        await_exactly(DATA, (1 + round) * size);
        for (int origin = 0; origin < size; origin++) {
            CHECK_SERIES(mine + origin * SLOT, count, stamp(round, origin));
            CHECK_EQUAL(mine[origin * SLOT + count], 0);
        }
        all_ready(round);
    }
    close_window();
    free(values);
}

static void trial_of_shapes(int round, struct shape from, struct shape to)
{
    bool adds = round % 2;
    describe("%s from %s to %s", adds ? "accumulate" : "put", from.name, to.name);
    struct buffer origin = buffer_for(from, ORIGIN, rank), window = buffer_for(to, TARGET, rank);
    long index = (window.start + sizeof *mine - 1) / sizeof *mine;
    char *copy = (char *)(mine + index) - window.start, *data = origin.memory + origin.start;
    memcpy(copy, window.memory, window.bytes);
    notify(previous, READY);
    await_exactly(READY, 1 + round);
    if (adds)
        RMA(next, wraith_accumulate_counted(data, from.count, from.type, next, place(next, index),
                                            to.count, to.type, MPI_SUM, DATA, win));
    else
        RMA(next, wraith_put_counted(data, from.count, from.type, next, place(next, index),
                                     to.count, to.type, DATA, win));
    memset(origin.memory, 0, origin.bytes);
    model(buffer_for(from, ORIGIN, previous), &window, adds);
    await_exactly(DATA, 1 + round);
    CHECK_BYTES(copy, window.memory, window.bytes);
    free(origin.memory);
    free(window.memory);
}

/* However many messages a layout takes, it counts once. */
static void derived_datatypes(void)
{
    const int groups[] = {1, 1, 3000, 3000};
    open_window(MIB, COUNTERS);
    for (int round = 0; round < SHAPES * LENGTH(groups); round++) {
        int index = round / LENGTH(groups), many = groups[round % LENGTH(groups)];
        struct shape from = build_shape((index + round) % SHAPES, many);
        struct shape to = build_shape(index, many);
        trial_of_shapes(round, from, to);
        free_shape(&from);
        free_shape(&to);
    }
    close_window();
}

/* A put, an accumulate, a multicast or a channel. */
static void write_somehow(int way, const long *values, int count, long index, int counter)
{
    struct targets to = {0};
    add_target(&to, next, index, counter);
    if (way == 0) {
        put_counted(values, count, next, index, counter);
    } else if (way == 1) {
        RMA(next, wraith_accumulate_counted(values, count, MPI_LONG, next, place(next, index),
                                            count, MPI_LONG, MPI_REPLACE, counter, win));
    } else if (way == 2) {
        multicast(values, count, &to);
    } else {
        wraith_channel channel = channel_to(values, count, &to);
        RMA(next, wraith_channel_start(channel));
        OK(wraith_channel_free(&channel));
    }
}

/* A short write that overtook a long one would be counted before it, or be overwritten by it. */
static void writes_keep_their_order(void)
{
    enum { WRITES = 200 };
    long *values = longs_of(LONGEST, 0), *expected = longs_of(LONGEST, 0);
    uint64_t state = 1;
    open_window(LONGEST, WRITES);
    for (int i = 0; i < WRITES; i++) {
        int count = lengths[random_below(&state, LENGTH(lengths))];
        long index = random_below(&state, LONGEST - count + 1);
        fill_series(values, count, stamp(i, rank));
        fill_series(expected + index, count, stamp(i, previous));
        write_somehow(random_below(&state, 4), values, count, index,
                      i % 7 == 1 ? WRAITH_NO_COUNTER : i);
    }
    for (int attempt = 0, newest = -1; newest < WRITES - 1; relax(attempt++)) {
        for (newest = WRITES - 1; newest >= 0 && counter_value(newest) == 0;)
            newest--;
        for (int i = newest; i >= 0; i--)
            CHECK_EQUAL(counter_value(i), i % 7 != 1);
    }
    CHECK_BYTES(mine, expected, LONGEST * sizeof *mine);
    close_window();
    free(values);
    free(expected);
}

/* The receiver spins on the counter, and reads the data in the instant that it rises. */
static void data_comes_before_the_count(void)
{
    enum { ROUNDS = 180 };
    long *values = longs_of(LONGEST, 0);
    open_window(LONGEST, COUNTERS);
    for (int round = 0; round < ROUNDS; round++) {
        int count = lengths[round % LENGTH(lengths)];
        describe("round %d", round);
        fill_series(values, count, stamp(round, rank));
        if (rank == 0)
            write_somehow(round % 4, values, count, 0, DATA);
        for (int attempt = 0, reached = 0; !reached; attempt++) {
            relax(attempt);
            OK(wraith_counter_test(win, DATA, 1 + round, &reached));
        }
        CHECK_SERIES(mine, count, stamp(round, previous));
        if (rank != 0)
            write_somehow(round % 4, values, count, 0, DATA);
    }
    close_window();
    free(values);
}

/* The last length is more than an origin may have in flight. */
static void arrival_needs_no_call(void)
{
    enum { HUGE = 3 * MIB / 2, BURST = 50 };
    const int counts[] = {1, 65, 1100, LONGEST, HUGE};
    long *values = longs_of(HUGE, 0);
    open_board();
    open_window(HUGE, COUNTERS);
    int writes = 0;
    for (int round = 0; round < 4 * LENGTH(counts); round++) {
        int count = counts[round / 4];
        for (int i = count == 1 ? BURST : 1; i > 0; i--) {
            fill_series(values, count, stamp(writes++, 0));
            write_somehow(round % 4, values, count, 0, DATA);
        }
        for (long i = 0; i < count; i++)
            watch(&mine[i], values[i]);
        meet();
        OK(wraith_counter_wait(win, DATA, writes));
    }
    close_window();
    free(values);
}

/* Counted and plain accumulates are atomic with one another, and no count is lost. */
static void many_origins_on_one_counter(void)
{
    enum { ROUNDS = 400, WIDE = 5000 };
    long *ones = longs_of(WIDE, 1);
    open_window(WIDE, COUNTERS);
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < ROUNDS; round++) {
        add_counted(ones, round % 10 ? 1 : WIDE, 0, 0, DATA);
        add_longs(ones, 1, 0, place(0, 0), win);
    }
    settle(win);
    CHECK_EQUAL(counter_value(DATA), rank == 0 ? ROUNDS * size : 0);
    CHECK_EQUAL(*mine, rank == 0 ? 2 * ROUNDS * size : 0);
    CHECK_ALL(mine + 1, WIDE - 1, rank == 0 ? ROUNDS / 10 * size : 0);
    MPI_Win_unlock_all(win);
    close_window();
    free(ones);
}

enum closing { FENCE, FLUSH, FLUSH_ALL, UNLOCK, UNLOCK_ALL, COMPLETE, CLOSINGS };

static void open_epoch(enum closing closing)
{
    MPI_Group from = group_of(1, &previous), to = group_of(1, &next);
    if (closing == FENCE) {
        MPI_Win_fence(0, win);
    } else if (closing == COMPLETE) {
        MPI_Win_post(from, 0, win);
        MPI_Win_start(to, 0, win);
    } else if (closing == FLUSH || closing == UNLOCK) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
    } else {
        MPI_Win_lock_all(0, win);
    }
    MPI_Group_free(&from);
    MPI_Group_free(&to);
}

static void close_epoch(enum closing closing)
{
    if (closing == FENCE) {
        OK(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    } else if (closing == COMPLETE) {
        OK(MPI_Win_complete(win));
        OK(MPI_Win_wait(win));
    } else {
        OK(closing == FLUSH || closing == UNLOCK ? MPI_Win_unlock(next, win)
                                                 : MPI_Win_unlock_all(win));
    }
}

/* A write arrives while the epoch is open, and what completes the epoch's operations completes
 * counted ones too. */
static void inside_each_epoch(void)
{
    long *values = longs_of(LONGEST, 0);
    open_board();
    open_window(LONGEST + 1, COUNTERS);
    for (enum closing closing = 0; closing < CLOSINGS; closing++) {
        describe("closing %d", closing);
        open_epoch(closing);
        notify(next, READY);
        await_exactly(READY, 1 + closing);
        fill_series(values, LONGEST, stamp(closing, rank));
        put_counted(values, LONGEST, next, 0, DATA);
        put_counted(values, 1, next, LONGEST, WRAITH_NO_COUNTER);
        bool flushes = closing == FLUSH || closing == FLUSH_ALL;
        if (flushes)
            OK(closing == FLUSH ? MPI_Win_flush(next, win) : MPI_Win_flush_all(win));
        else
            close_epoch(closing);
        meet();
        CHECK_EQUAL(mine[LONGEST], stamp(closing, previous));
        CHECK_EQUAL(counter_value(DATA), 1 + closing);
        CHECK_SERIES(mine, LONGEST, stamp(closing, previous));
        if (flushes)
            close_epoch(closing);
        barrier();
    }
    close_window();
    free(values);
}

/* Neither a lock that another rank holds nor an epoch with other targets stands in the way. */
static void past_locks_and_epochs(void)
{
    open_window(1, COUNTERS);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    barrier();
    add_counted(&(long){5}, 1, next, 0, DATA);
    await_exactly(DATA, 1);
    CHECK_EQUAL(*mine, 5);
    MPI_Win_unlock(rank, win);

    /* A counted write opens no epoch, so a lock may follow it and a fence. */
    MPI_Win_fence(0, win);
    notify(next, READY);
    OK(MPI_Win_lock_all(0, win));
    OK(MPI_Win_unlock_all(win));
    await_exactly(READY, 1);
    close_window();
}

static void to_nobody(void)
{
    long one = 1;
    open_window(1, COUNTERS);
    OK(wraith_put_counted(&one, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, DATA, win));
    OK(wraith_accumulate_counted(&one, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, MPI_SUM, DATA,
                                 win));
    MPI_Win_fence(0, win);
    CHECK_EQUAL(*mine, 0);
    CHECK_EQUAL(counter_value(DATA), 0);
    close_window();
}

static void without_memory(void)
{
    MPI_Datatype nothing = vector_of(0, 1, 1, MPI_LONG);
    open_window(0, COUNTERS);
    notify(next, DATA);
    add_counted(NULL, 0, next, 0, DATA);
    RMA(next, wraith_put_counted(NULL, 3, nothing, next, 0, 3, nothing, DATA, win));
    await_exactly(DATA, 3);
    close_window();
    MPI_Type_free(&nothing);
}

/* Nobody waits for these writes, and the next window reuses the memory and the counters' place. */
static void freeing_completes_them(void)
{
    long *ones = longs_of(LONGEST, 1);
    for (int round = 0; round < 5; round++) {
        open_window(LONGEST, COUNTERS);
        CHECK_EQUAL(counter_value(DATA), 0);
        CHECK_ALL(mine, LONGEST, 0);
        barrier();
        for (int i = 0; i < 20; i++)
            add_counted(ones, i % 2 ? 1 : LONGEST, next, 0, DATA);
        close_window();
    }
    free(ones);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(every_length), CASE(derived_datatypes),
                     CASE(writes_keep_their_order), CASE(data_comes_before_the_count),
                     CASE(arrival_needs_no_call), CASE(many_origins_on_one_counter),
                     CASE(inside_each_epoch), CASE(past_locks_and_epochs), CASE(to_nobody),
                     CASE(without_memory), CASE(freeing_completes_them));
}

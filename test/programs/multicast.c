/* Multicasts, and channels, which repeat a multicast or a counted accumulate. */
#include "extensions.h"

/* Each target has its own place and counter for each origin, and the list is in no order. */
static void to_every_rank(void)
{
    enum { SLOT = LONGEST + MAX_RANKS + 1 };
    long *values = longs_of(LONGEST, 0);
    struct targets to = {0};
    open_window(size * SLOT, 2 * size);
    for (int parity = 1; parity >= 0; parity--)
        for (int target = parity; target < size; target += 2)
            add_target(&to, target, rank * SLOT + target, rank + target);
    for (int round = 0; round < LENGTH(lengths); round++) {
        int count = lengths[round];
        describe("%d longs", count);
        fill_series(values, count, stamp(round, rank));
        multicast(values, count, &to);
        fill_longs(values, count, -1);
        for (int origin = 0; origin < size; origin++) {
            long *slot = mine + origin * SLOT;
            await_exactly(origin + rank, 1 + round);
            CHECK_SERIES(slot + rank, count, stamp(round, origin));
            CHECK_ALL(slot, rank, 0);
            CHECK_EQUAL(slot[rank + count], 0);
        }
        barrier();
    }
    close_window();
    free(values);
}

/* More targets than one message names, with repeats, gaps, and some that nothing counts. */
static void long_lists(void)
{
    enum { WIDEST = 1100, EACH = 170 };
    const int counts[] = {1, 500, WIDEST};
    long values[WIDEST];
    struct targets to = {0};
    open_window(EACH * WIDEST, 2);
    multicast(values, 1, &to);
    for (int i = 0; i < EACH; i++) {
        add_target(&to, MPI_PROC_NULL, 0, 0);
        for (int target = 0; target < size; target++)
            add_target(&to, target, i * WIDEST, i % 2 ? WRAITH_NO_COUNTER : 0);
    }
    for (int round = 0; round < LENGTH(counts); round++) {
        fill_series(values, WIDEST, stamp(round, 0));
        if (rank == round % size) {
            multicast(values, counts[round], &to);
            for (int target = 0; target < size; target++)
                notify(target, 1);
        }
        await_exactly(1, 1 + round);
        CHECK_EQUAL(counter_value(0), (1 + round) * EACH / 2);
        for (int i = 0; i < EACH; i++)
            CHECK_SERIES(mine + i * WIDEST, counts[round], stamp(round, 0));
        barrier();
    }
    close_window();
}

/* About every other long, in a list of pieces that no stride describes. */
static MPI_Datatype listed(int count)
{
    int *starts = allocate(count * sizeof *starts);
    for (int i = 1; i < count; i++)
        starts[i] = 2 * i - (i % 7 == 1);
    MPI_Datatype type;
    MPI_Type_create_indexed_block(count, 1, starts, MPI_LONG, &type);
    free(starts);
    return committed(type);
}

/* In odd rounds through a channel, whose types and arrays are gone before it starts. */
static void derived_datatypes(void)
{
    const int counts[] = {3, 3, 700, 700, 40000, 40000};
    long *values = longs_of(3 * 40000, 0);
    open_window(2 * 40000, 1);
    for (int round = 0; round < LENGTH(counts); round++) {
        int count = counts[round];
        struct targets to = {0};
        for (int target = 0; target < size; target++)
            add_target(&to, target, 0, 0);
        MPI_Datatype from = vector_of(count, 1, 3, MPI_LONG), into = listed(count);
        wraith_channel channel = WRAITH_CHANNEL_NULL;
        fill_series(values, 3 * count, stamp(round, 0));
        if (rank == 0 && round % 2)
            OK(wraith_put_init(values, 1, from, size, to.ranks, to.places, 1, into, to.counters,
                               win, &channel));
        else if (rank == 0)
            OK(wraith_put_multicast(values, 1, from, size, to.ranks, to.places, 1, into,
                                    to.counters, win));
        if (rank == 0)
            count_targets(&to);
        MPI_Type_free(&from);
        MPI_Type_free(&into);
        memset(&to, -1, sizeof to);
        if (channel != WRAITH_CHANNEL_NULL) {
            OK(wraith_channel_start(channel));
            OK(wraith_channel_free(&channel));
        }
        await_exactly(0, 1 + round);
        for (int i = 0; i < count; i++) {
            long *word = &mine[2 * i - (i % 7 == 1)];
            CHECK_EQUAL(*word, stamp(round, 0) + 3 * i);
            *word = 0;
        }
        CHECK_ALL(mine, 2 * count, 0);
        barrier();
    }
    close_window();
    free(values);
}

/* A flush of any one target completes the write there, whichever target the message names first. */
static void completed_by_a_flush(void)
{
    long *values = longs_of(LONGEST, 0), last;
    struct targets to = {0};
    open_window(LONGEST, 0);
    MPI_Win_lock_all(0, win);
    for (int target = 0; target < size; target++)
        add_target(&to, target, 0, WRAITH_NO_COUNTER);
    for (int round = 0; rank == 0 && round < 5 * size; round++) {
        int target = round % size;
        fill_series(values, LONGEST, stamp(round, 0));
        multicast(values, LONGEST, &to);
        MPI_Win_flush(target, win);
        get_longs(&last, 1, target, place(target, LONGEST - 1), win);
        MPI_Win_flush_all(win);
        CHECK_EQUAL(last, values[LONGEST - 1]);
    }
    MPI_Win_unlock_all(win);
    close_window();
    free(values);
}

/* Rank 0 writes the argument's number of longs to all, 10 times. The suite counts the messages. */
static void ten_from_one_rank(void)
{
    int count = (int)numeric_argument();
    long *values = longs_of(count, 7);
    struct targets to = {0};
    open_window(count, 1);
    for (int target = 0; target < size; target++)
        add_target(&to, target, 0, 0);
    for (int round = 0; round < 10; round++) {
        if (rank == 0)
            multicast(values, count, &to);
        await_exactly(0, 1 + round);
        barrier();
    }
    CHECK_ALL(mine, count, 7);
    close_window();
    free(values);
}

/* Each start sends what the buffer then holds. The channels outlive the first set of counters. */
static void channels_repeat(void)
{
    enum { ROUNDS = 4, PUT = 0, ADD = 1 };
    long *values = longs_of(LONGEST, 0);
    struct targets to = {0};
    open_window(2 * LONGEST, 2);
    add_target(&to, next, 0, PUT);
    for (int i = 0; i < LENGTH(lengths); i++) {
        int count = lengths[i];
        describe("%d longs", count);
        wraith_channel channels[2] = {channel_to(values, count, &to)};
        OK(wraith_accumulate_init(values, count, MPI_LONG, 0, place(0, LONGEST), count, MPI_LONG,
                                  MPI_SUM, ADD, win, &channels[ADD]));
        fill_longs(mine + LONGEST, count, 0);
        OK(wraith_win_set_counters(win, 2 + 1000 * i));
        for (int round = 1; round <= ROUNDS; round++) {
            fill_longs(values, count, round);
            if (round % 2)
                OK(wraith_channel_startall(2, channels));
            for (int j = 0; round % 2 == 0 && j < 2; j++)
                OK(wraith_channel_start(channels[j]));
            tally.operations[next]++;
            tally.operations[0]++;
            fill_longs(values, count, -1);
            await_exactly(PUT, round);
            CHECK_ALL(mine, count, round);
            await_exactly(ADD, rank == 0 ? round * size : 0);
            CHECK_ALL(mine + LONGEST, count, rank == 0 ? size * round * (round + 1) / 2 : 0);
            barrier();
        }
        for (int j = 0; j < 2; j++) {
            OK(wraith_channel_free(&channels[j]));
            CHECK_EQUAL(channels[j], WRAITH_CHANNEL_NULL);
        }
    }
    close_window();
    free(values);
}

/* Nothing waits between them, so a put that the ghost receives in place could overtake an earlier
 * write to the same longs. */
static void channels_that_start_together_keep_their_order(void)
{
    enum { CHANNELS = 6, ROUNDS = 40 };
    long *values = longs_of(CHANNELS * LONGEST, 0), *expected = longs_of(LONGEST, 0);
    uint64_t state = 2;
    struct targets to = {0};
    open_window(LONGEST, 1);
    add_target(&to, next, 0, 0);
    for (int round = 0; round < ROUNDS; round++) {
        wraith_channel channels[CHANNELS];
        for (int i = 0; i < CHANNELS; i++) {
            int count = lengths[random_below(&state, LENGTH(lengths))];
            long *data = values + i * LONGEST;
            fill_series(data, count, stamp(round, i));
            fill_series(expected, count, stamp(round, i));
            if (random_below(&state, 2))
                channels[i] = channel_to(data, count, &to);
            else
                OK(wraith_accumulate_init(data, count, MPI_LONG, next, place(next, 0), count,
                                          MPI_LONG, MPI_REPLACE, 0, win, &channels[i]));
        }
        OK(wraith_channel_startall(CHANNELS, channels));
        tally.operations[next] += CHANNELS;
        describe("round %d", round);
        await_exactly(0, (1 + round) * CHANNELS);
        CHECK_BYTES(mine, expected, LONGEST * sizeof *mine);
        for (int i = 0; i < CHANNELS; i++)
            OK(wraith_channel_free(&channels[i]));
        barrier();
    }
    close_window();
    free(values);
    free(expected);
}

/* The receivers make no call until the last write is there. The suite counts the messages. */
static void a_thousand_channels_at_once(void)
{
    enum { CHANNELS = 1000 };
    static long values[CHANNELS];
    static wraith_channel channels[CHANNELS];
    open_window(CHANNELS, 1);
    for (int i = 0; i < CHANNELS; i++) {
        struct targets to = {0};
        add_target(&to, next, i, 0);
        if (i % 2)
            channels[i] = channel_to(&values[i], 1, &to);
        else
            OK(wraith_accumulate_init(&values[i], 1, MPI_LONG, next, place(next, i), 1, MPI_LONG,
                                      MPI_SUM, 0, win, &channels[i]));
    }
    fill_series(values, CHANNELS, 1);
    OK(wraith_channel_startall(0, NULL));
    OK(wraith_channel_startall(CHANNELS, channels));
    tally.operations[next] += CHANNELS;
    watch(&mine[CHANNELS - 1], CHANNELS);
    await_exactly(0, CHANNELS);
    CHECK_SERIES(mine, CHANNELS, 1);
    close_window();
    for (int i = 0; i < CHANNELS; i++)
        OK(wraith_channel_free(&channels[i]));
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(to_every_rank), CASE(long_lists),
                     CASE(derived_datatypes), CASE(completed_by_a_flush), CASE(ten_from_one_rank),
                     CASE(channels_repeat), CASE(channels_that_start_together_keep_their_order),
                     CASE(a_thousand_channels_at_once));
}

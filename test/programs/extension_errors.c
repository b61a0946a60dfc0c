/* A wrong call of wraith.h goes to a handler, once and with the right class, writes and counts
 * nothing, and leaves the window fit for use. */
#include "extensions.h"

#include <limits.h>

enum { LONGS = 16, COUNTERS = 2 };

static long origin[MAX_RANKS * LONGS];

static struct {
    int calls, class;
    bool on_world;
} raised;

static void record_on_window(MPI_Win *handle, int *code, ...)
{
    CHECK(*handle == win);
    raised.calls++, raised.class = error_class(*code), raised.on_world = false;
}

static void record_on_world(MPI_Comm *comm, int *code, ...)
{
    CHECK(*comm == MPI_COMM_WORLD);
    raised.calls++, raised.class = error_class(*code), raised.on_world = true;
}

static void check_raised(int code, int class, bool on_world)
{
    CHECK_EQUAL(error_class(code), class);
    CHECK_EQUAL(raised.calls, 1);
    CHECK_EQUAL(raised.class, class);
    CHECK_EQUAL(raised.on_world, on_world);
    raised.calls = 0;
}

#define REFUSED(call, class) (describe("%s", #call), check_raised(call, class, false))
#define REFUSED_ON_WORLD(call, class) (describe("%s", #call), check_raised(call, class, true))

static void record_errors(void)
{
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(record_on_window, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_errhandler(record_on_world, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    fill_longs(origin, LENGTH(origin), 1);
}

static void begin(void)
{
    open_window(LONGS, COUNTERS);
    record_errors();
}

static void check_intact_and_close(void)
{
    describe("after the errors");
    OK(MPI_Win_fence(0, win));
    CHECK_ALL(mine, LONGS, 0);
    CHECK(counter_value(0) == 0 && counter_value(1) == 0);
    barrier();
    put_counted(origin, 1, next, 0, 0);
    sum_counted(origin, 1, 1, 0);
    await_exactly(0, 2);
    CHECK(mine[0] == 1 && mine[1] == size);
    close_window();
    CHECK_EQUAL(raised.calls, 0);
}

struct write {
    const void *origin;
    int count, target_count, target, counter;
    MPI_Datatype type, target_type;
    MPI_Aint at;
    MPI_Op op;
};

static struct write valid(int target)
{
    return (struct write){origin, 1, 1, target, 0, MPI_LONG, MPI_LONG, 0, MPI_SUM};
}

static void refuse_accumulates(struct write w, int class)
{
    wraith_channel channel = WRAITH_CHANNEL_NULL;
    check_raised(wraith_accumulate_counted(w.origin, w.count, w.type, w.target, w.at,
                                           w.target_count, w.target_type, w.op, w.counter, win),
                 class, false);
    check_raised(wraith_accumulate_init(w.origin, w.count, w.type, w.target, w.at, w.target_count,
                                        w.target_type, w.op, w.counter, win, &channel),
                 class, false);
    CHECK_EQUAL(channel, WRAITH_CHANNEL_NULL);
}

/* In a multicast the wrong target comes after two right ones. */
static void refuse_writes(struct write w, int class)
{
    const int ranks[] = {rank, next, w.target}, counters[] = {0, 0, w.counter};
    const MPI_Aint places[] = {0, 0, w.at};
    wraith_channel channel = WRAITH_CHANNEL_NULL;
    check_raised(wraith_put_counted(w.origin, w.count, w.type, w.target, w.at, w.target_count,
                                    w.target_type, w.counter, win),
                 class, false);
    check_raised(wraith_put_multicast(w.origin, w.count, w.type, 3, ranks, places, w.target_count,
                                      w.target_type, counters, win),
                 class, false);
    check_raised(wraith_put_init(w.origin, w.count, w.type, 3, ranks, places, w.target_count,
                                 w.target_type, counters, win, &channel),
                 class, false);
    CHECK_EQUAL(channel, WRAITH_CHANNEL_NULL);
    refuse_accumulates(w, class);
}

/* Spoils a valid write `w` with the statements given. */
#define SPOIL(refuse, class, ...)                                                                  \
    for (int target = 0; target < size; target++) {                                                \
        struct write w = valid(target);                                                            \
        describe("%s, to rank %d", #__VA_ARGS__, target);                                          \
        __VA_ARGS__;                                                                               \
        refuse(w, class);                                                                          \
    }

static void ignore(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
}

static void wrong_writes(void)
{
    MPI_Datatype uncommitted, wide = vector_of(2, 1, LONGS, MPI_LONG);
    MPI_Op own;
    MPI_Type_contiguous(1, MPI_LONG, &uncommitted);
    MPI_Op_create(ignore, 1, &own);
    begin();
    SPOIL(refuse_writes, MPI_ERR_RANK, w.target = size)
    SPOIL(refuse_writes, MPI_ERR_RANK, w.target = -77)
    SPOIL(refuse_writes, MPI_ERR_ARG, w.counter = COUNTERS)
    SPOIL(refuse_writes, MPI_ERR_ARG, w.counter = -2)
    SPOIL(refuse_writes, MPI_ERR_ARG, w.counter = INT_MAX, w.count = w.target_count = 0)
    SPOIL(refuse_writes, MPI_ERR_RMA_RANGE, w.at = LONGS)
    SPOIL(refuse_writes, MPI_ERR_RMA_RANGE, w.at = 1, w.count = w.target_count = LONGS)
    SPOIL(refuse_writes, MPI_ERR_RMA_RANGE, w.at = (MPI_Aint)1 << 61)
    SPOIL(refuse_writes, MPI_ERR_RMA_RANGE, w.count = 2, w.target_type = wide)
    SPOIL(refuse_writes, MPI_ERR_DISP, w.at = -1)
    SPOIL(refuse_writes, MPI_ERR_COUNT, w.count = -1)
    SPOIL(refuse_writes, MPI_ERR_COUNT, w.target_count = -1)
    SPOIL(refuse_writes, MPI_ERR_TYPE, w.count = 2)
    SPOIL(refuse_writes, MPI_ERR_TYPE, w.type = MPI_DATATYPE_NULL)
    SPOIL(refuse_writes, MPI_ERR_TYPE, w.target_type = uncommitted)
    SPOIL(refuse_writes, MPI_ERR_BUFFER, w.origin = NULL)
    SPOIL(refuse_accumulates, MPI_ERR_TYPE, w.type = MPI_DOUBLE)
    SPOIL(refuse_accumulates, MPI_ERR_OP, w.op = MPI_MAXLOC)
    SPOIL(refuse_accumulates, MPI_ERR_OP, w.op = MPI_OP_NULL)
    SPOIL(refuse_accumulates, MPI_ERR_OP, w.op = own)
    check_intact_and_close();
    MPI_Op_free(&own);
    MPI_Type_free(&uncommitted);
    MPI_Type_free(&wide);
}

static void wrong_lists(void)
{
    const int zero = 0;
    const MPI_Aint at = 0;
    MPI_Datatype type = MPI_LONG;
    begin();
    REFUSED(wraith_put_multicast(origin, 1, type, 1, NULL, &at, 1, type, &zero, win), MPI_ERR_ARG);
    REFUSED(wraith_put_multicast(origin, 1, type, 1, &next, NULL, 1, type, &zero, win),
            MPI_ERR_ARG);
    REFUSED(wraith_put_multicast(origin, 1, type, 1, &next, &at, 1, type, NULL, win), MPI_ERR_ARG);
    REFUSED(wraith_put_multicast(origin, 1, type, -1, &next, &at, 1, type, &zero, win),
            MPI_ERR_COUNT);
    REFUSED(wraith_put_init(origin, 1, type, 1, &next, &at, 1, type, &zero, win, NULL),
            MPI_ERR_ARG);
    REFUSED(wraith_accumulate_init(origin, 1, type, next, 0, 1, type, MPI_SUM, 0, win, NULL),
            MPI_ERR_ARG);
    OK(wraith_put_multicast(origin, 1, type, 0, NULL, NULL, 1, type, NULL, win));
    check_intact_and_close();
}

/* In the lists, the wrong counter comes after one that has reached its value. */
static void refuse_counter(int counter, int class)
{
    const int counters[] = {0, counter};
    const MPI_Count values[] = {0, 0};
    int flag, index;
    MPI_Count value;
    REFUSED(wraith_counter_wait(win, counter, 1), class);
    REFUSED(wraith_counter_test(win, counter, 1, &flag), class);
    REFUSED(wraith_counter_read(win, counter, &value), class);
    REFUSED(wraith_counter_reset(win, counter), class);
    REFUSED(wraith_counter_waitany(win, 2, counters, values, &index), class);
    REFUSED(wraith_counter_testany(win, 2, counters, values, &index, &flag), class);
}

static void wrong_counters(void)
{
    const int zero = 0;
    const MPI_Count value = 0;
    int out;
    begin();
    refuse_counter(COUNTERS, MPI_ERR_ARG);
    refuse_counter(WRAITH_NO_COUNTER, MPI_ERR_ARG);
    refuse_counter(INT_MIN, MPI_ERR_ARG);
    REFUSED(wraith_win_is_served(win, NULL), MPI_ERR_ARG);
    REFUSED(wraith_counter_test(win, 0, 0, NULL), MPI_ERR_ARG);
    REFUSED(wraith_counter_read(win, 0, NULL), MPI_ERR_ARG);
    REFUSED(wraith_counter_waitany(win, 1, NULL, &value, &out), MPI_ERR_ARG);
    REFUSED(wraith_counter_waitany(win, 1, &zero, NULL, &out), MPI_ERR_ARG);
    REFUSED(wraith_counter_waitany(win, 1, &zero, &value, NULL), MPI_ERR_ARG);
    REFUSED(wraith_counter_testany(win, 1, &zero, &value, &out, NULL), MPI_ERR_ARG);
    REFUSED(wraith_counter_testany(win, 1, &zero, &value, NULL, &out), MPI_ERR_ARG);
    REFUSED(wraith_counter_waitany(win, -1, &zero, &value, &out), MPI_ERR_COUNT);
    REFUSED(wraith_win_set_counters(win, rank == 0 ? -1 : 1), MPI_ERR_ARG);
    REFUSED(wraith_win_set_counters(win, rank == size - 1 ? WRAITH_MAX_COUNTERS + 1 : 1),
            MPI_ERR_ARG);
    check_intact_and_close();
}

static void before_there_are_counters(void)
{
    mine = window_of_longs(LONGS, &win);
    record_errors();
    refuse_counter(0, MPI_ERR_ARG);
    refuse_writes(valid(next), MPI_ERR_ARG);
    REFUSED(wraith_allreduce_counted(origin, 1, MPI_LONG, MPI_SUM, 0, 0, win), MPI_ERR_ARG);
    OK(wraith_win_set_counters(win, COUNTERS));
    check_intact_and_close();
}

static void wrong_channels(void)
{
    struct targets to = {0};
    begin();
    add_target(&to, next, 0, 1);
    wraith_channel good = channel_to(origin, 1, &to), freed = channel_to(origin, 1, &to);
    const wraith_channel wrong[] = {WRAITH_CHANNEL_NULL, -1, INT_MAX, freed};
    OK(wraith_channel_free(&freed));
    for (int i = 0; i < LENGTH(wrong); i++) {
        wraith_channel pair[] = {good, wrong[i]};
        REFUSED_ON_WORLD(wraith_channel_start(wrong[i]), MPI_ERR_ARG);
        REFUSED_ON_WORLD(wraith_channel_startall(2, pair), MPI_ERR_ARG);
        REFUSED_ON_WORLD(wraith_channel_free(&pair[1]), MPI_ERR_ARG);
    }
    REFUSED_ON_WORLD(wraith_channel_startall(1, NULL), MPI_ERR_ARG);
    REFUSED_ON_WORLD(wraith_channel_free(NULL), MPI_ERR_ARG);

    /* The channel's counter is gone. */
    OK(wraith_win_set_counters(win, 1));
    REFUSED(wraith_channel_start(good), MPI_ERR_ARG);
    OK(wraith_win_set_counters(win, COUNTERS));
    check_intact_and_close();

    /* The next window may well have the handle of the one that is gone. */
    begin();
    REFUSED_ON_WORLD(wraith_channel_start(good), MPI_ERR_ARG);
    OK(wraith_channel_free(&good));
    check_intact_and_close();
}

static void refuse_reduction(struct write w, int class)
{
    check_raised(wraith_allreduce_counted(w.origin, w.count, w.type, w.op, w.at, w.counter, win),
                 class, false);
}

static void refuse_collectives(struct write w, int class)
{
    refuse_reduction(w, class);
    check_raised(wraith_alltoall_counted(w.origin, w.count, w.type, w.at, w.counter, win), class,
                 false);
}

static void wrong_collectives(void)
{
    MPI_Datatype derived = vector_of(2, 1, 2, MPI_LONG);
    begin();
    SPOIL(refuse_collectives, MPI_ERR_ARG, w.counter = COUNTERS)
    SPOIL(refuse_collectives, MPI_ERR_COUNT, w.count = -1)
    SPOIL(refuse_collectives, MPI_ERR_RMA_RANGE, w.at = LONGS)
    SPOIL(refuse_collectives, MPI_ERR_RMA_RANGE, w.count = INT_MAX)
    SPOIL(refuse_collectives, MPI_ERR_DISP, w.at = -1)
    SPOIL(refuse_collectives, MPI_ERR_BUFFER, w.origin = NULL)
    SPOIL(refuse_collectives, MPI_ERR_TYPE, w.type = derived)
    SPOIL(refuse_collectives, MPI_ERR_TYPE, w.type = MPI_DATATYPE_NULL)
    SPOIL(refuse_reduction, MPI_ERR_TYPE, w.type = MPI_SHORT_INT, w.op = MPI_MAXLOC)
    SPOIL(refuse_reduction, MPI_ERR_OP, w.op = MPI_REPLACE)
    SPOIL(refuse_reduction, MPI_ERR_OP, w.op = MPI_NO_OP)
    SPOIL(refuse_reduction, MPI_ERR_OP, w.op = MPI_OP_NULL)
    SPOIL(refuse_reduction, MPI_ERR_OP, w.op = MPI_BXOR, w.type = MPI_DOUBLE)
    REFUSED(wraith_alltoall_counted(origin, 1, MPI_LONG, LONGS - size + 1, 0, win),
            MPI_ERR_RMA_RANGE);
    check_intact_and_close();
    MPI_Type_free(&derived);
}

/* Each rank in turn is the odd one out, in each respect. */
static void ranks_disagree(void)
{
    enum { COUNT, TYPE, OPERATOR, EXCHANGED_COUNT, RESPECTS };
    begin();
    for (int round = 0; round < RESPECTS * size; round++) {
        int odd = rank == round / RESPECTS ? round % RESPECTS : RESPECTS, reached;
        if (round % RESPECTS == EXCHANGED_COUNT)
            OK(wraith_alltoall_counted(origin, 1 + (odd == EXCHANGED_COUNT), MPI_LONG, 0, 1, win));
        else
            OK(wraith_allreduce_counted(origin, 1 + (odd == COUNT),
                                        odd == TYPE ? MPI_DOUBLE : MPI_LONG,
                                        odd == OPERATOR ? MPI_MAX : MPI_SUM, 0, 1, win));
        count_collective(0, size - 1, size);
        describe("round %d", round);
        check_raised(wraith_counter_wait(win, 1, 1), MPI_ERR_ARG, false);
        await_exactly(1, 1);
        OK(wraith_counter_test(win, 1, 1, &reached));
        OK(wraith_counter_reset(win, 1));
    }
    check_intact_and_close();
}

/* The others are told, and all stay in step, even if the call takes several rounds. */
static void one_ranks_collective_fails(void)
{
    long *values = longs_of(LONGEST, 1);
    open_window(LONGEST, 1);
    record_errors();
    for (int odd = 0; odd < size; odd++) {
        int code =
            wraith_allreduce_counted(values, LONGEST, MPI_LONG, MPI_SUM, rank == odd, 0, win);
        if (rank != odd) {
            OK(code);
            code = wraith_counter_wait(win, 0, 1);
        }
        check_raised(code, rank == odd ? MPI_ERR_RMA_RANGE : MPI_ERR_ARG, false);
        await_exactly(0, rank != odd);
        count_collective(0, size - 1, size - 1);
        CHECK_ALL(mine, LONGEST, 0);
        OK(wraith_counter_reset(win, 0));
    }
    sum_counted(values, LONGEST, 0, 0);
    await_exactly(0, 1);
    CHECK_ALL(mine, LONGEST, size);
    close_window();
    free(values);
}

/* Needs TEST_FLAVOUR=dynamic and nodes of two ranks. The direct route refuses in the call, and a
 * ghost in the flush. */
static void memory_that_is_not_there(void)
{
    enum { NOWHERE = 8 };
    long *values = longs_of(LONGEST, 1);
    begin();
    MPI_Win_lock_all(0, win);
    for (int round = 0; round < 4 * size; round++) {
        int target = round / 4, count = round % 2 ? LONGEST : 2, counter = 0;
        MPI_Aint at = NOWHERE;
        describe("round %d", round);
        int code = round % 4 < 2 ? wraith_put_counted(values, count, MPI_LONG, target, at, count,
                                                      MPI_LONG, counter, win)
                                 : wraith_put_multicast(values, count, MPI_LONG, 1, &target, &at,
                                                        count, MPI_LONG, &counter, win);
        if (code == MPI_SUCCESS) {
            tally.operations[target]++;
            code = MPI_Win_flush(target, win);
        }
        check_raised(code, MPI_ERR_RMA_RANGE, false);
        OK(MPI_Win_flush(target, win));
    }
    for (int culprit = 0; culprit < size; culprit++) {
        struct targets to = {0};
        add_target(&to, culprit ^ 1, 0, WRAITH_NO_COUNTER);
        add_target(&to, culprit, 0, 0);
        to.places[1] = NOWHERE;
        describe("a multicast that misses rank %d", culprit);
        int code = wraith_put_multicast(&(long){0}, 1, MPI_LONG, 2, to.ranks, to.places, 1,
                                        MPI_LONG, to.counters, win);
        if (code == MPI_SUCCESS) {
            count_targets(&to);
            OK(MPI_Win_flush(culprit ^ 1, win));
            code = MPI_Win_flush(culprit, win);
        } else {
            tally.operations[culprit ^ 1]++;
        }
        check_raised(code, MPI_ERR_RMA_RANGE, false);
    }
    MPI_Win_unlock_all(win);
    REFUSED(wraith_allreduce_counted(origin, 2, MPI_LONG, MPI_SUM, NOWHERE, 0, win),
            MPI_ERR_RMA_RANGE);
    barrier();
    check_intact_and_close();
    free(values);
}

static void no_window(void)
{
    int served;
    begin();
    REFUSED_ON_WORLD(wraith_win_is_served(MPI_WIN_NULL, &served), MPI_ERR_WIN);
    REFUSED_ON_WORLD(wraith_counter_wait(MPI_WIN_NULL, 0, 1), MPI_ERR_WIN);
    REFUSED_ON_WORLD(wraith_put_counted(origin, 1, MPI_LONG, 0, 0, 1, MPI_LONG, 0, MPI_WIN_NULL),
                     MPI_ERR_WIN);
    check_intact_and_close();
}

static void window_is_not_served(void)
{
    enum { CLASS = MPI_ERR_UNSUPPORTED_OPERATION };
    int served = -1;
    mine = window_of_longs(512, &win);
    record_errors();
    OK(wraith_win_is_served(win, &served));
    CHECK_EQUAL(served, 0);
    REFUSED(wraith_win_set_counters(win, 1), CLASS);
    refuse_counter(0, CLASS);
    refuse_writes(valid(next), CLASS);
    refuse_collectives(valid(next), CLASS);
    close_window();
}

static void fatal_by_default(void)
{
    open_window(1, COUNTERS);
    if (rank == 0)
        notify(next, 77);
    barrier();
    close_window();
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(wrong_writes), CASE(wrong_lists), CASE(wrong_counters),
                     CASE(before_there_are_counters), CASE(wrong_channels), CASE(wrong_collectives),
                     CASE(ranks_disagree), CASE(one_ranks_collective_fails),
                     CASE(memory_that_is_not_there), CASE(no_window), CASE(window_is_not_served),
                     CASE(fatal_by_default));
}

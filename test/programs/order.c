/* Operations of one origin that overlap in one target's memory take effect in the order of their
 * calls, with no flush between them. Rank 0 is the origin. */
#include "board.h"
#include "calls.h"
#include "extensions.h"

enum { LONGS = 400000, STEPS = 60, ROUNDS = 5, SKEW = 1000, LAST_SHORT = 60 };
enum { COUNTED_PUT = CALLS, MULTICAST, KINDS };

/* What a blocking put and get of ARMCI-MPI come to. */
static void a_get_follows_a_strided_put(void)
{
    enum { COUNT = 1024 };
    long values[COUNT], got;
    int last = size - 1;
    MPI_Datatype pairs = vector_of(COUNT / 2, 2, 4, MPI_LONG);
    window_of_longs(2 * COUNT, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (long round = 1; rank == 0 && round <= 100; round++) {
        fill_longs(values, COUNT, round);
        RMA(last, MPI_Put(values, COUNT, MPI_LONG, last, 0, 1, pairs, win));
        MPI_Win_flush_local(last, win);
        get_longs(&got, 1, last, 2 * COUNT - 3, win);
        MPI_Win_flush(last, win);
        CHECK_EQUAL(got, round);
    }
    unlock_and_free(&win);
    MPI_Type_free(&pairs);
}

/* MPI forbids this reuse, but the libraries copy a short put inside its call. */
static void short_puts_behind_a_long_get_reuse_their_buffer(void)
{
    enum { COUNT = 6 << 20, PUTS = 20 };
    long *mine = window_of_longs(COUNT, &win), *got = longs_of(COUNT, -1), value;
    int last = size - 1;
    MPI_Win_fence(0, win);
    if (rank == 0) {
        get_longs(got, COUNT, last, 0, win);
        for (value = 0; value < PUTS; value++)
            put_longs(&value, 1, last, value, win);
    }
    MPI_Win_fence(0, win);
    for (long i = 0; i < PUTS; i++)
        CHECK_EQUAL(rank == last ? mine[i] : got[i], rank == last ? i : 0);
    MPI_Win_free(&win);
    free(got);
}

/* The ghost is stopped until both have reached it. Returns whether the fetch came first. */
static bool a_fetch_overtakes(bool origin_says_none, bool target_says_none)
{
    enum { COUNT = 4096 };
    long *ones = longs_of(COUNT, 1), old = -1;
    int last = size - 1;
    MPI_Info info;
    MPI_Info_create(&info);
    if (rank == 0 ? origin_says_none : target_says_none)
        MPI_Info_set(info, "accumulate_ordering", "none");
    window_of_longs(COUNT, &win);
    MPI_Win_set_info(win, info);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    barrier();
    if (rank == 0) {
        fetch_long(0, MPI_NO_OP, last, 0, win);
        stop_ghost_of(last);
        add_longs(ones, COUNT, last, 0, win);
        RMA(last, MPI_Fetch_and_op(NULL, &old, MPI_LONG, last, 0, MPI_NO_OP, win));
        MPI_Win_sync(win);
        resume_ghost_of(last);
    }
    unlock_and_free(&win);
    MPI_Info_free(&info);
    free(ones);
    return old == 0;
}

/* Needs two nodes. */
static void only_the_target_can_waive_the_order(void)
{
    open_board();
    int waived = 0;
    for (int round = 0; round < 10; round++) {
        CHECK(!a_fetch_overtakes(true, false));
        waived += a_fetch_overtakes(false, true);
    }
    CHECK_EQUAL(waived > 0, rank == 0);
}

static uint64_t state;
static long *model[MAX_RANKS];

/* The second lies over the first one's memory, from long SKEW on. */
static MPI_Win second;

struct step {
    long *origin, *result, *expected;
    int kind, count, target;
    long first;
    MPI_Request request;
};

static int below(int limit)
{
    return random_below(&state, limit);
}

static int draw_count(int kind, bool is_short)
{
    static const int ceilings[] = {LAST_SHORT, 1000, 1100, 40000, (LONGS - 2 * SKEW) / 2};
    if (kind < CALLS && calls[kind].single)
        return 1;
    return 1 + below(ceilings[is_short ? 0 : below(LENGTH(ceilings))]);
}

/* Every long, every other one as a vector, or every other one as a list that takes many messages.
 */
static struct items draw_target_type(int count, int *stride)
{
    int shape = count > 1 ? below(4) : 0;
    *stride = shape < 2 ? 1 : 2;
    if (shape < 3)
        return shape < 2 ? (struct items){count, MPI_LONG}
                         : (struct items){1, vector_of(count, 1, 2, MPI_LONG)};
    MPI_Datatype list;
    int *places = allocate(count * sizeof *places);
    for (int i = 0; i < count; i++)
        places[i] = 2 * i;
    MPI_Type_create_indexed_block(count, 1, places, MPI_LONG, &list);
    free(places);
    return (struct items){1, committed(list)};
}

static void predict(struct step *step, int target, int stride, MPI_Op op)
{
    long *word = model[target] + step->first;
    for (int i = 0; i < step->count; i++, word += stride) {
        if (step->kind < CALLS && calls[step->kind].fetches)
            step->expected[i] = *word;
        if (op != MPI_NO_OP)
            *word = step->origin[i] + (op == MPI_SUM ? *word : 0);
    }
}

static void issue_extension(struct step *step)
{
    struct targets to = {0};
    predict(step, step->target, 1, MPI_REPLACE);
    if (step->kind == COUNTED_PUT) {
        put_counted(step->origin, step->count, step->target, step->first, 0);
        return;
    }
    predict(step, step->target ^ 1, 1, MPI_REPLACE);
    add_target(&to, step->target, step->first, 0);
    add_target(&to, step->target ^ 1, step->first, 0);
    multicast(step->origin, step->count, &to);
}

static void issue_call(struct step *step)
{
    enum call call = step->kind;
    bool by_second = below(3) == 0;
    int stride;
    MPI_Aint at = by_second ? step->first - SKEW : place(step->target, step->first);
    struct arguments arguments = on_longs(step->origin, step->result, step->count, step->target, at,
                                          by_second ? second : win);
    const MPI_Op ops[] = {MPI_SUM, MPI_REPLACE, MPI_NO_OP};
    arguments.op =
        calls[call].only != MPI_OP_NULL ? calls[call].only : ops[below(2 + calls[call].fetches)];
    arguments.remote = draw_target_type(step->count, &stride);
    step->origin[step->count] = model[step->target][step->first];
    arguments.comparand = &step->origin[step->count];
    predict(step, step->target, stride, arguments.op);
    step->request = launch(call, &arguments);
    if (stride > 1)
        MPI_Type_free(&arguments.remote.type);
    if (below(10) == 0)
        MPI_Win_flush_local(step->target, arguments.win);
}

/* Short steps come in bursts, so that they share messages. */
static void issue_round(int round)
{
    struct step steps[STEPS];
    for (int i = 0, burst = 0; i < STEPS; i++) {
        struct step *step = &steps[i];
        burst = burst > 0 ? burst - 1 : below(8) ? 0 : 12;
        step->kind = below(burst ? CALLS : KINDS);
        step->count = draw_count(step->kind, burst > 0);
        step->target = size - 1 - (below(4) == 0);
        step->first = SKEW + below(LAST_SHORT);
        /* The last chunk of a long operation is the likeliest to be overtaken. */
        if (i > 0 && step->count <= LAST_SHORT && below(2))
            step->first = SKEW + steps[below(i)].count;
        step->origin = longs_of(step->count + 1, 0);
        step->result = longs_of(step->count, 0);
        step->expected = longs_of(step->count, 0);
        step->request = MPI_REQUEST_NULL;
        fill_series(step->origin, step->count, stamp(round, i));
        (step->kind < CALLS ? issue_call : issue_extension)(step);
    }
    MPI_Win_flush_all(second);
    MPI_Win_flush_all(win);
    for (struct step *step = steps; step < steps + STEPS; step++) {
        describe("round %d, step %d: %s of %d", round, (int)(step - steps),
                 step->kind < CALLS ? calls[step->kind].name : "an extension", step->count);
        MPI_Wait(&step->request, MPI_STATUS_IGNORE);
        CHECK_BYTES(step->result, step->expected, step->count * sizeof(long));
        free(step->origin);
        free(step->result);
        free(step->expected);
    }
    for (int target = size - 2; target < size; target++) {
        long *all = longs_of(LONGS, 0);
        describe("after round %d: the window of rank %d", round, target);
        get_longs(all, LONGS, target, place(target, 0), win);
        MPI_Win_flush(target, win);
        CHECK_BYTES(all, model[target], LONGS * sizeof(long));
        free(all);
    }
}

/* The argument is the seed. Needs an even number of ranks. */
static void random_sequences(void)
{
    state = numeric_argument();
    open_window(LONGS, 1);
    MPI_Win_create(mine + SKEW, (LONGS - SKEW) * sizeof *mine, sizeof *mine, MPI_INFO_NULL,
                   MPI_COMM_WORLD, &second);
    count_window(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
    MPI_Win_lock_all(0, second);
    for (int target = 0; target < size; target++)
        model[target] = longs_of(LONGS, 0);
    for (int round = 0; rank == 0 && round < ROUNDS; round++)
        issue_round(round);
    for (int target = 0; target < size; target++)
        free(model[target]);
    barrier();
    unlock_and_free(&second);
    MPI_Win_unlock_all(win);
    close_window();
}

/* Each rank has a window of its own choice, and these start at different places. */
static void accumulates_through_two_windows(void)
{
    enum { SPAN = 8 * KIB, COUNTED = SKEW + 1 };
    long *ones = longs_of(SPAN, 1), total = 0;
    open_window(COUNTED + SPAN, 0);
    MPI_Win_create(mine + SKEW, (1 + SPAN) * sizeof *mine, sizeof *mine, MPI_INFO_NULL,
                   MPI_COMM_WORLD, &second);
    count_window(MPI_COMM_WORLD);
    MPI_Win chosen = rank % 2 ? second : win;
    MPI_Win_lock_all(0, chosen);
    barrier();
    for (double end = MPI_Wtime() + 0.2; total < 200 || MPI_Wtime() < end; total++) {
        add_longs(ones, SPAN, 0, rank % 2 ? 1 : place(0, COUNTED), chosen);
        MPI_Win_flush(0, chosen);
    }
    MPI_Win_unlock_all(chosen);
    MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    CHECK_ALL(mine + COUNTED, SPAN, rank == 0 ? total : 0);
    MPI_Win_free(&second);
    close_window();
    free(ones);
}

int main(int argc, char **argv)
{
    publish_pid();
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(a_get_follows_a_strided_put),
                     CASE(short_puts_behind_a_long_get_reuse_their_buffer),
                     CASE(only_the_target_can_waive_the_order), CASE(random_sequences),
                     CASE(accumulates_through_two_windows));
}

/* A wrong call goes to the window's handler, once and with the standard class, writes nothing, and
 * leaves the window fit for use. */
#include "calls.h"

#include <limits.h>

enum { LONGS = 16, BEFORE = 3, OFFERED = 4, UNFETCHED = 5, ANY_CLASS = -1 };

static MPI_Win win;
static long *mine, origin[4 * LONGS], result[4 * LONGS];
static int owned;

static struct {
    int calls, class;
    MPI_Win win;
} raised;

static void record_error(MPI_Win *handle, int *code, ...)
{
    raised.calls++;
    raised.class = error_class(*code);
    raised.win = *handle;
}

static void check_raised(int code, int class)
{
    CHECK(code != MPI_SUCCESS);
    if (class != ANY_CLASS)
        CHECK_EQUAL(error_class(code), class);
    CHECK_EQUAL(raised.calls, 1);
    CHECK_EQUAL(raised.class, error_class(code));
    CHECK(raised.win == win);
    raised.calls = 0;
}

#define REFUSED(call, class) (describe("%s", #call), check_raised(call, class))

static void open_sized_window(int longs)
{
    MPI_Errhandler handler;
    mine = window_of_longs(owned = longs, &win);
    MPI_Win_create_errhandler(record_error, &handler);
    MPI_Win_set_errhandler(win, handler);
    MPI_Errhandler_free(&handler);
    fill_longs(mine, owned, BEFORE);
    fill_longs(origin, LENGTH(origin), OFFERED);
    fill_longs(result, LENGTH(result), UNFETCHED);
    barrier();
}

static void open_window(void)
{
    open_sized_window(LONGS);
}

static void check_intact_and_free(void)
{
    describe("after the errors");
    barrier();
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    check_remote(LONGS, 0, 0, BEFORE, win);
    MPI_Win_unlock(0, win);
    MPI_Win_fence(0, win);
    CHECK_ALL(mine, owned, BEFORE);
    CHECK_ALL(result, LENGTH(result), UNFETCHED);
    CHECK_EQUAL(MPI_Win_free(&win), MPI_SUCCESS);
    CHECK_EQUAL(raised.calls, 0);
}

static struct arguments valid(int count, int target, MPI_Aint at)
{
    static const long before = BEFORE;
    struct arguments arguments = on_longs(origin, result, count, target, at, win);
    arguments.comparand = &before;
    return arguments;
}

static struct arguments with_layouts(struct items local, struct items remote, MPI_Aint at)
{
    struct arguments arguments = valid(1, next, at);
    arguments.local = local;
    arguments.remote = remote;
    return arguments;
}

static struct arguments summing(struct items local, struct items remote)
{
    struct arguments arguments = with_layouts(local, remote, 0);
    arguments.op = MPI_SUM;
    return arguments;
}

/* Sets of calls, one bit each. */
enum {
    EVERY = (1 << CALLS) - 1,
    SINGLE = 1 << FETCH_AND_OP | 1 << COMPARE_AND_SWAP,
    BULK = EVERY & ~SINGLE,
    UPDATING = 1 << ACCUMULATE | 1 << RACCUMULATE,
    BULK_REDUCING = UPDATING | 1 << GET_ACCUMULATE | 1 << RGET_ACCUMULATE,
    REDUCING = BULK_REDUCING | 1 << FETCH_AND_OP,
    READING = 1 << GET | 1 << RGET,
};

static void refuse(int set, const char *fault, struct arguments arguments, int class)
{
    for (enum call call = 0; call < CALLS; call++)
        if (set & 1 << call) {
            MPI_Request request;
            describe("%s with %s", calls[call].name, fault);
            check_raised(attempt(call, &arguments, &request), class);
        }
}

static void wrong_rank(void)
{
    /* In the launcher's world, `size` is the rank of a real process. */
    const int ranks[] = {size, INT_MAX, -77};
    open_window();
    for (int i = 0; i < LENGTH(ranks); i++) {
        REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, ranks[i], 0, win), MPI_ERR_RANK);
        REFUSED(MPI_Win_unlock(ranks[i], win), MPI_ERR_RANK);
        MPI_Win_lock_all(0, win);
        refuse(EVERY, "a wrong rank", valid(1, ranks[i], 0), MPI_ERR_RANK);
        REFUSED(MPI_Win_flush(ranks[i], win), MPI_ERR_RANK);
        REFUSED(MPI_Win_flush_local(ranks[i], win), MPI_ERR_RANK);
        MPI_Win_unlock_all(win);
    }
    check_intact_and_free();
}

static void wrong_range(void)
{
    MPI_Datatype wide = vector_of(2, 1, LONGS, MPI_LONG), backwards = vector_of(2, 1, -2, MPI_LONG);
    MPI_Datatype far;
    MPI_Type_create_resized(MPI_LONG, 0, (MPI_Aint)1 << 62, &far);
    MPI_Type_commit(&far);
    struct items two = {2, MPI_LONG}, five = {5, MPI_LONG};
    open_window();
    MPI_Win_lock_all(0, win);
    for (int target = 0; target < size; target++) {
        refuse(EVERY, "a start at the end", valid(1, target, LONGS), MPI_ERR_RMA_RANGE);
        refuse(BULK, "one long too many", valid(LONGS, target, 1), MPI_ERR_RMA_RANGE);
        refuse(EVERY, "a negative displacement", valid(1, target, -1), MPI_ERR_DISP);
        refuse(EVERY, "a displacement that wraps to 0", valid(1, target, (MPI_Aint)1 << 61),
               MPI_ERR_RMA_RANGE);
    }
    refuse(BULK, "a stride past the end", with_layouts(two, (struct items){1, wide}, 0),
           MPI_ERR_RMA_RANGE);
    refuse(BULK, "a stride before the start", with_layouts(two, (struct items){1, backwards}, 1),
           MPI_ERR_RMA_RANGE);
    /* No address can hold this span, so the count is as much at fault as the range. */
    refuse(BULK, "extents that wrap to 0", with_layouts(five, (struct items){5, far}, 0),
           ANY_CLASS);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&wide);
    MPI_Type_free(&backwards);
    MPI_Type_free(&far);
    check_intact_and_free();
}

/* The limit is the target's size, and it applies to the data, not to a type's padding. */
static void range_follows_the_target(void)
{
    MPI_Datatype padded;
    MPI_Type_create_resized(MPI_LONG, -64, 1024, &padded);
    MPI_Type_commit(&padded);
    open_sized_window(rank == 0 ? LONGS : 0);
    MPI_Win_lock_all(0, win);
    refuse(EVERY, "an empty window", valid(1, 1, 0), MPI_ERR_RMA_RANGE);
    long ends[2];
    RMA(0, MPI_Get(&ends[0], 1, MPI_LONG, 0, 0, 1, padded, win));
    RMA(0, MPI_Get(&ends[1], 1, MPI_LONG, 0, LONGS - 1, 1, padded, win));
    MPI_Win_unlock_all(win);
    CHECK_ALL(ends, 2, BEFORE);
    MPI_Type_free(&padded);
    check_intact_and_free();
}

static void refuse_passive_calls(void)
{
    REFUSED(MPI_Win_flush(next, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_flush_local(next, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_flush_all(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_flush_local_all(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
}

static void refuse_everything(const char *when)
{
    int done;
    for (int target = 0; target < size; target++)
        refuse(EVERY, when, valid(1, target, 0), MPI_ERR_RMA_SYNC);
    refuse_passive_calls();
    REFUSED(MPI_Win_complete(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_wait(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_test(win, &done), MPI_ERR_RMA_SYNC);
    CHECK_EQUAL(MPI_Win_sync(win), MPI_SUCCESS);
}

static void no_epoch(void)
{
    open_window();
    refuse_everything("no epoch yet");
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    MPI_Win_unlock(next, win);
    refuse_everything("the lock released");
    MPI_Win_lock_all(0, win);
    MPI_Win_unlock_all(win);
    refuse_everything("all locks released");
    barrier();
    MPI_Win_fence(0, win);
    refuse_passive_calls();
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    refuse_everything("the last fence passed");
    check_intact_and_free();
}

static void refuse_fence_and_free(bool is_passive)
{
    MPI_Win copy = win;
    REFUSED(MPI_Win_fence(0, win), MPI_ERR_RMA_SYNC);
    if (!is_passive || !IS_OPEN_MPI)
        REFUSED(MPI_Win_free(&copy), MPI_ERR_RMA_SYNC);
    CHECK(copy == win);
}

static void within_a_passive_epoch(void)
{
    open_window();
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    REFUSED(MPI_Win_unlock(rank, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_unlock_all(win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_start(MPI_GROUP_EMPTY, 0, win), MPI_ERR_RMA_SYNC);
    refuse_fence_and_free(true);
    MPI_Win_unlock(next, win);

    MPI_Win_lock_all(0, win);
    REFUSED(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_unlock(next, win), MPI_ERR_RMA_SYNC);
    refuse_fence_and_free(true);
    MPI_Win_unlock_all(win);
    check_intact_and_free();
}

static void within_post_and_start(void)
{
    MPI_Group origins = group_of(1, &previous), targets = group_of(1, &next);
    open_window();
    MPI_Win_post(origins, 0, win);
    refuse(EVERY, "an exposure epoch only", valid(1, next, 0), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_post(origins, 0, win), MPI_ERR_RMA_SYNC);
    refuse_fence_and_free(false);

    MPI_Win_start(targets, 0, win);
    refuse(EVERY, "a target outside the group", valid(1, rank, 0), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_start(targets, 0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win), MPI_ERR_RMA_SYNC);
    REFUSED(MPI_Win_lock_all(0, win), MPI_ERR_RMA_SYNC);
    refuse_passive_calls();
    refuse_fence_and_free(false);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    refuse_everything("both epochs closed");
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    check_intact_and_free();
}

static void wrong_type(void)
{
    MPI_Datatype mixed, derived = vector_of(1, 1, 1, MPI_LONG);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_LONG, MPI_DOUBLE}, &mixed);
    struct items one = {1, MPI_LONG}, null = {1, MPI_DATATYPE_NULL}, real = {1, MPI_DOUBLE};
    struct items record = {1, committed(mixed)};
    open_window();
    MPI_Win_lock_all(0, win);
    refuse(EVERY, "no target type", with_layouts(one, null, 0), MPI_ERR_TYPE);
    refuse(BULK, "no origin type", with_layouts(null, one, 0), MPI_ERR_TYPE);
    refuse(BULK_REDUCING, "a real added to an integer", summing(real, one), MPI_ERR_TYPE);
    refuse(BULK_REDUCING, "half an element", with_layouts((struct items){1, MPI_INT}, one, 0),
           MPI_ERR_TYPE);
    refuse(BULK_REDUCING, "a sum of mixed elements", summing(record, record), MPI_ERR_TYPE);
    refuse(IS_OPEN_MPI ? 0 : BULK_REDUCING, "mixed elements", with_layouts(record, record, 0),
           MPI_ERR_TYPE);
    refuse(IS_OPEN_MPI ? 1 << COMPARE_AND_SWAP : SINGLE, "a derived type",
           with_layouts(one, (struct items){1, derived}, 0), MPI_ERR_TYPE);
    struct items pair = {1, MPI_SHORT_INT};
    refuse(1 << COMPARE_AND_SWAP, "a type with a hole", with_layouts(pair, pair, 0), MPI_ERR_TYPE);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&mixed);
    MPI_Type_free(&derived);
    check_intact_and_free();
}

static void uncommitted_type(void)
{
    struct items two = {2, MPI_LONG}, raw = {.count = 1};
    MPI_Type_vector(2, 1, 2, MPI_LONG, &raw.type);
    open_window();
    MPI_Win_lock_all(0, win);
    refuse(BULK, "an uncommitted target type", with_layouts(two, raw, 0), MPI_ERR_TYPE);
    refuse(BULK, "an uncommitted origin type", with_layouts(raw, two, 0), MPI_ERR_TYPE);
    MPI_Win_unlock_all(win);
    MPI_Type_free(&raw.type);
    check_intact_and_free();
}

static void never_called(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)in, (void)inout, (void)count, (void)type;
    CHECK(!"a user's operator ran");
}

static void refuse_operator(int set, const char *fault, MPI_Op op, MPI_Datatype type)
{
    struct arguments arguments = with_layouts((struct items){1, type}, (struct items){1, type}, 0);
    arguments.op = op;
    refuse(set, fault, arguments, MPI_ERR_OP);
}

static void wrong_operator(void)
{
    MPI_Op own;
    MPI_Op_create(never_called, 1, &own);
    open_window();
    MPI_Win_lock_all(0, win);
    refuse_operator(REDUCING, "no operator", MPI_OP_NULL, MPI_LONG);
    refuse_operator(REDUCING, "a user's operator", own, MPI_LONG);
    refuse_operator(UPDATING, "MPI_NO_OP", MPI_NO_OP, MPI_LONG);
    refuse_operator(REDUCING, "bits of a real", MPI_BXOR, MPI_DOUBLE);
    refuse_operator(REDUCING, "the larger complex", MPI_MAX, MPI_C_DOUBLE_COMPLEX);
    refuse_operator(REDUCING, "the place of a scalar", MPI_MAXLOC, MPI_LONG);
    refuse_operator(REDUCING, "the sum of pairs", MPI_SUM, MPI_DOUBLE_INT);
    MPI_Win_unlock_all(win);
    MPI_Op_free(&own);
    check_intact_and_free();
}

static void wrong_count(void)
{
    struct items one = {1, MPI_LONG}, two = {2, MPI_LONG}, negative = {-1, MPI_LONG};
    open_window();
    MPI_Win_lock_all(0, win);
    refuse(BULK, "a negative origin count", with_layouts(negative, one, 0), MPI_ERR_COUNT);
    refuse(BULK, "a negative target count", with_layouts(one, negative, 0), MPI_ERR_COUNT);
    /* The standard names no class for this. */
    refuse(BULK & ~READING, "more than the target takes", with_layouts(two, one, 0), ANY_CLASS);
    MPI_Win_unlock_all(win);
    check_intact_and_free();
}

static void wrong_lock_type_or_assert(void)
{
    open_window();
    REFUSED(MPI_Win_lock(-5, next, 0, win), MPI_ERR_LOCKTYPE);
    REFUSED(MPI_Win_lock(MPI_LOCK_SHARED, next, MPI_MODE_NOPUT, win), MPI_ERR_ASSERT);
    REFUSED(MPI_Win_lock_all(MPI_MODE_NOSUCCEED, win), MPI_ERR_ASSERT);
    REFUSED(MPI_Win_fence(1 << 28, win), MPI_ERR_ASSERT);
    REFUSED(MPI_Win_post(MPI_GROUP_EMPTY, MPI_MODE_NOPRECEDE, win), MPI_ERR_ASSERT);
    REFUSED(MPI_Win_start(MPI_GROUP_EMPTY, MPI_MODE_NOSTORE, win), MPI_ERR_ASSERT);
    refuse_everything("only failed attempts at an epoch");
    check_intact_and_free();
}

static void errors_return(void)
{
    char text[MPI_MAX_ERROR_STRING];
    int length;
    open_window();
    REFUSED((MPI_Win_call_errhandler(win, MPI_ERR_OTHER), MPI_ERR_OTHER), MPI_ERR_OTHER);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    int code = MPI_Put(origin, 1, MPI_LONG, next, 0, 1, MPI_LONG, win);
    CHECK_EQUAL(error_class(code), MPI_ERR_RMA_SYNC);
    MPI_Error_string(code, text, &length);
    CHECK(length > 0);
    check_intact_and_free();
}

/* The window's handler is its own: it does not inherit that of the communicator. */
static void fatal_by_default(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    window_of_longs(LONGS, &win);
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        MPI_Put(origin, 1, MPI_LONG, next, LONGS, 1, MPI_LONG, win);
    unlock_and_free(&win);
}

static int try_to_allocate(MPI_Aint bytes, int unit)
{
    void *base;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    return error_class(MPI_Win_allocate(bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win));
}

/* One rank asks for more than any machine has, and all must hear of it. */
static void out_of_memory(void)
{
    for (int greedy = 0; greedy < size; greedy++)
        CHECK_EQUAL(try_to_allocate(rank == greedy ? (MPI_Aint)1 << 48 : MIB, 1), MPI_ERR_NO_MEM);
    CHECK_EQUAL(try_to_allocate(INTPTR_MAX, 1), MPI_ERR_NO_MEM);
    open_window();
    check_intact_and_free();
}

static void out_of_memory_is_fatal_by_default(void)
{
    void *base;
    MPI_Win_allocate(rank == 0 ? (MPI_Aint)1 << 48 : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base,
                     &win);
}

static void wrong_size_or_unit(void)
{
    CHECK_EQUAL(try_to_allocate(-1, 1), MPI_ERR_SIZE);
    CHECK(try_to_allocate(8, 0) != MPI_SUCCESS);
    open_window();
    check_intact_and_free();
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(wrong_rank), CASE(wrong_range),
                     CASE(range_follows_the_target), CASE(no_epoch), CASE(within_a_passive_epoch),
                     CASE(within_post_and_start), CASE(wrong_type), CASE(uncommitted_type),
                     CASE(wrong_operator), CASE(wrong_count), CASE(wrong_lock_type_or_assert),
                     CASE(errors_return), CASE(fatal_by_default), CASE(out_of_memory),
                     CASE(out_of_memory_is_fatal_by_default), CASE(wrong_size_or_unit));
}

/* Operations complete while their target makes no MPI call. The target watches its own memory, and
 * returns to MPI only when the origin is done, so a lack of progress is a hang. */
#include "calls.h"

enum { FLAG, COUNTER, DATA, LARGE = 300000 };

static MPI_Win win;
static long *mine;

static void open_window(void)
{
    mine = window_of_longs(DATA + 2 * LARGE, &win);
}

static void raise_flag(int target)
{
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
    fetch_long(1, MPI_SUM, target, FLAG, win);
    MPI_Win_unlock(target, win);
}

/* Each call finds what the one before it left. */
static void use_every_call(int target, int count, int stride)
{
    long *values = longs_of(count, 0), *results = longs_of(count, 0), held = 0;
    MPI_Datatype type = vector_of(count, 1, stride, MPI_LONG);
    RMA(target, MPI_Put(values, count, MPI_LONG, target, DATA, 1, type, win));
    MPI_Win_flush(target, win);
    for (enum call call = 0; call < CALLS; call++) {
        if (calls[call].single && count > 1)
            continue;
        describe("%s of %d longs with stride %d", calls[call].name, count, stride);
        struct arguments arguments = on_longs(values, results, count, target, DATA, win);
        arguments.comparand = &held;
        if (!calls[call].single)
            arguments.remote = (struct items){1, type};
        fill_longs(values, count, 1 + call);
        perform(call, &arguments);
        MPI_Win_flush(target, win);
        if (calls[call].fetches)
            CHECK_ALL(results, count, held);
        if (calls[call].only != MPI_NO_OP)
            held = 1 + call;
    }
    MPI_Type_free(&type);
    free(values);
    free(results);
}

static void every_operation(void)
{
    open_window();
    for (int target = 1; rank == 0 && target < size; target++) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        use_every_call(target, 1, 1);
        use_every_call(target, LARGE, 1);
        MPI_Win_unlock(target, win);
        MPI_Win_lock_all(0, win);
        use_every_call(target, 100, 2);
        use_every_call(target, LARGE, 2);
        MPI_Win_unlock_all(win);
    }
    for (int target = 1; rank == 0 && target < size; target++)
        raise_flag(target);
    if (rank != 0)
        watch(&mine[FLAG], 1);
    MPI_Win_free(&win);
}

static void lock_changes_hands(void)
{
    enum { ROUNDS = 50 };
    open_window();
    for (int round = 0; rank != 0 && round < ROUNDS; round++) {
        long value;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        get_longs(&value, 1, 0, COUNTER, win);
        MPI_Win_flush(0, win);
        value++;
        put_longs(&value, 1, 0, COUNTER, win);
        MPI_Win_unlock(0, win);
    }
    if (rank == 0)
        watch(&mine[COUNTER], ROUNDS * (size - 1));
    MPI_Win_free(&win);
}

/* The holder leaves MPI right after its unlock, which alone must pass the lock to the waiters. */
static void unlock_needs_no_later_call(void)
{
    open_window();
    for (int target = 0; target < size; target++) {
        if (rank == 0) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
            check_remote(1, target, COUNTER, 0, win);
        }
        barrier();
        if (rank == 0) {
            dawdle();
            MPI_Win_unlock(target, win);
            watch(&mine[FLAG], (target + 1) * (size - 1));
        } else {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
            check_remote(1, target, COUNTER, 0, win);
            MPI_Win_unlock(target, win);
            raise_flag(0);
        }
    }
    MPI_Win_free(&win);
}

static void within_an_exposure_epoch(void)
{
    open_window();
    long *values = longs_of(LARGE, 1), one = 1;
    int first = 0, last = size - 1;
    MPI_Group group = group_of(1, rank == first ? &last : &first);
    MPI_Win signals;
    long *completed = window_of_longs(1, &signals);
    if (rank == last) {
        MPI_Win_post(group, 0, win);
        watch(completed, 1);
        MPI_Win_wait(win);
        CHECK_ALL(mine + DATA, LARGE, 1);
    } else if (rank == first) {
        MPI_Win_start(group, 0, win);
        add_longs(values, LARGE, last, DATA, win);
        MPI_Win_complete(win);
        MPI_Win_lock(MPI_LOCK_SHARED, last, 0, signals);
        put_longs(&one, 1, last, 0, signals);
        MPI_Win_unlock(last, signals);
    }
    MPI_Group_free(&group);
    MPI_Win_free(&signals);
    MPI_Win_free(&win);
    free(values);
}

static void within_a_fence_epoch(void)
{
    open_window();
    long *values = longs_of(LARGE, 1);
    MPI_Win_fence(0, win);
    if (rank == 0)
        watch(&mine[DATA + LARGE - 1], size - 1);
    else
        add_longs(values, LARGE, 0, DATA, win);
    MPI_Win_fence(0, win);
    CHECK_ALL(mine + DATA, LARGE, rank == 0 ? size - 1 : 0);
    MPI_Win_free(&win);
    free(values);
}

/* Rank 0 leaves MPI with large transfers half done. The others need the same ghost and words. */
static void past_an_origin_that_stalls(void)
{
    open_window();
    int target = size - 1;
    long *values = longs_of(LARGE, 1), *results = longs_of(2 * LARGE, 0);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        check_remote(1, target, COUNTER, 0, win);
        add_longs(values, LARGE, target, DATA, win);
        get_longs(results, LARGE, target, DATA + LARGE, win);
        RMA(target, MPI_Get_accumulate(values, LARGE, MPI_LONG, results + LARGE, LARGE, MPI_LONG,
                                       target, DATA, LARGE, MPI_LONG, MPI_SUM, win));
        watch(&mine[FLAG], size - 1);
    } else {
        dawdle();
        add_longs(values, LARGE, target, DATA, win);
        MPI_Win_flush(target, win);
        fetch_long(1, MPI_SUM, 0, FLAG, win);
    }
    settle(win);
    CHECK_ALL(mine + DATA, LARGE, rank == target ? size + 1 : 0);
    unlock_and_free(&win);
    free(values);
    free(results);
}

/* The pauses are long enough for a ghost to fall asleep. */
static void after_silences(void)
{
    enum { ROUNDS = 3 };
    open_window();
    for (int round = 0; rank != 0 && round < ROUNDS; round++) {
        usleep(100000);
        raise_flag(0);
    }
    if (rank == 0)
        watch(&mine[FLAG], ROUNDS * (size - 1));
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(every_operation), CASE(lock_changes_hands),
                     CASE(unlock_needs_no_later_call), CASE(within_an_exposure_epoch),
                     CASE(within_a_fence_epoch), CASE(past_an_origin_that_stalls),
                     CASE(after_silences));
}

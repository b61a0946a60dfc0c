/* Contiguous transfers: their sizes, their addressing, and the ones that move nothing. */
#include "calls.h"

enum { GUARD = 64, LARGEST = 3 * MIB };

static MPI_Win win;

static void combine(MPI_Op op, unsigned char *target, const unsigned char *operand, int bytes)
{
    for (int i = 0; op != MPI_NO_OP && i < bytes; i++)
        target[i] = op == MPI_REPLACE ? operand[i] : target[i] + operand[i];
}

/* Each rank knows what the others hold and send, since all of it comes from their seeds. */
static void move_bytes(enum call call, char *mine, int bytes, int offset)
{
    describe("%s of %d bytes at %d", calls[call].name, bytes, offset);
    int span = offset + bytes + GUARD;
    MPI_Op op = calls[call].only == MPI_OP_NULL ? MPI_SUM : calls[call].only;
    unsigned char *origin = allocate(span), *result = allocate(span), *expected = allocate(span);
    fill_random(mine, span, rank);
    fill_random(origin, span, MAX_RANKS + rank);
    settle(win);
    perform(call, &(struct arguments){.origin = origin + 1,
                                      .result = result + 3,
                                      .local = {bytes, MPI_UINT8_T},
                                      .remote = {bytes, MPI_UINT8_T},
                                      .target = next,
                                      .at = offset,
                                      .op = op,
                                      .win = win});
    settle(win);

    fill_random(expected, span, rank);
    fill_random(origin, span, MAX_RANKS + previous);
    combine(op, expected + offset, origin + 1, bytes);
    CHECK_BYTES(mine, expected, span);

    memset(expected, 0, span);
    fill_random(origin, span, next);
    if (calls[call].fetches)
        memcpy(expected + 3, origin + offset, bytes);
    CHECK_BYTES(result, expected, span);
    free(origin);
    free(result);
    free(expected);
}

static void move_with_each_call(char *mine, int bytes, int offset)
{
    for (enum call call = 0; call < CALLS; call++)
        if (!calls[call].single)
            move_bytes(call, mine, bytes, offset);
}

/* The library changes its method at a message, a lock stripe and two sizes of chunk. */
static void around_every_boundary(void)
{
    const int boundaries[] = {2, 8, 8 * KIB, 32 * KIB, 256 * KIB, MIB, 2 * MIB};
    char *mine = window_on(MPI_COMM_WORLD, LARGEST, 1, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < LENGTH(boundaries); i++)
        for (int step = -1; step <= 1; step++)
            move_with_each_call(mine, boundaries[i] + step, step ? 32 * KIB - 5 : 0);
    /* A header may count towards the size of a message. */
    for (int bytes = 8 * KIB - 256; bytes < 8 * KIB; bytes += 8)
        move_with_each_call(mine, bytes, 0);
    unlock_and_free(&win);
}

static void null_process(void)
{
    long *mine = window_of_longs(1, &win), value = 5, result = 6;
    struct arguments nowhere = on_longs(&value, &result, 1, MPI_PROC_NULL, 1000, win);
    for (int in_epoch = 0; in_epoch < 2; in_epoch++) {
        if (in_epoch)
            MPI_Win_lock_all(0, win);
        for (enum call call = 0; call < CALLS; call++)
            perform(call, &nowhere);
    }
    MPI_Win_unlock_all(win);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, MPI_PROC_NULL, 0, win);
    perform(PUT, &nowhere);
    MPI_Win_flush_local(MPI_PROC_NULL, win);
    MPI_Win_flush(MPI_PROC_NULL, win);
    MPI_Win_unlock(MPI_PROC_NULL, win);
    barrier();
    CHECK(*mine == 0 && result == 6);
    MPI_Win_free(&win);
}

static void zero_sizes(void)
{
    long *mine = window_of_longs(rank % 2 ? 0 : 4, &win);
    MPI_Datatype empty;
    MPI_Type_contiguous(0, MPI_LONG, &empty);
    MPI_Datatype strided = vector_of(2, 1, 2, MPI_LONG);
    const struct items nothings[] = {{0, MPI_LONG}, {3, committed(empty)}, {0, strided}};

    MPI_Win_lock_all(0, win);
    for (int target = 0; target < size; target++)
        for (enum call call = 0; call < CALLS; call++)
            for (int i = 0; i < LENGTH(nothings) && !calls[call].single; i++) {
                describe("%s of empty layout %d", calls[call].name, i);
                struct arguments arguments = on_longs(NULL, NULL, 0, target, 0, win);
                arguments.local = arguments.remote = nothings[i];
                perform(call, &arguments);
            }
    settle(win);
    CHECK_ALL(mine, rank % 2 ? 0 : 4, 0);
    MPI_Type_free(&empty);
    MPI_Type_free(&strided);
    unlock_and_free(&win);
}

static void to_self(void)
{
    long *mine = window_of_longs(CALLS, &win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
    for (enum call call = 0; call < CALLS; call++) {
        describe("%s", calls[call].name);
        long value = 7, old = 3, result = -1;
        struct arguments arguments = on_longs(&value, &result, 1, rank, call, win);
        arguments.comparand = &old;
        mine[call] = old;
        MPI_Win_sync(win);
        perform(call, &arguments);
        MPI_Win_flush(rank, win);
        CHECK_EQUAL(mine[call], calls[call].only == MPI_NO_OP ? old : value);
        CHECK_EQUAL(result, calls[call].fetches ? old : -1);
    }
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

/* As Global Arrays does when it copies one array into another. */
static void between_windows(void)
{
    enum { COUNT = 50000 };
    MPI_Win other;
    long *source = window_of_longs(2 * COUNT, &win), *sink = window_of_longs(COUNT, &other);
    fill_longs(source, COUNT, 10 + rank);
    MPI_Win_fence(0, win);
    MPI_Win_fence(0, other);
    put_longs(source, COUNT, next, 0, other);
    get_longs(source + COUNT, COUNT, next, 0, win);
    MPI_Win_fence(0, other);
    MPI_Win_fence(0, win);
    CHECK_ALL(sink, COUNT, 10 + previous);
    CHECK_ALL(source + COUNT, COUNT, 10 + next);
    MPI_Win_free(&win);
    MPI_Win_free(&other);
}

/* It is the target's unit that scales a displacement. */
static void units_differ_by_rank(void)
{
    int unit = 1 + 11 * rank;
    char *mine = window_on(MPI_COMM_WORLD, size * unit, unit, &win), mark = 'a' + rank;
    MPI_Win_fence(0, win);
    for (int target = 0; target < size; target++)
        RMA(target, MPI_Put(&mark, 1, MPI_CHAR, target, rank, 1, MPI_CHAR, win));
    MPI_Win_fence(0, win);
    for (int i = 0; i < size * unit; i++)
        CHECK_EQUAL(mine[i], i % unit ? 0 : 'a' + i / unit);
    MPI_Win_free(&win);
}

/* A transfer is matched like a message, which may be shorter than the buffer that receives it. */
static void receiver_has_room_to_spare(void)
{
    long *mine = window_of_longs(8, &win), values[] = {1, 2, 3}, fetched[] = {-1, -1, -1, -1};
    MPI_Win_fence(0, win);
    RMA(next, MPI_Put(values, 3, MPI_LONG, next, 0, 8, MPI_LONG, win));
    MPI_Win_fence(0, win);
    CHECK_BYTES(mine, ((long[8]){1, 2, 3}), 8 * sizeof(long));
    RMA(next, MPI_Get(fetched, 4, MPI_LONG, next, 0, 2, MPI_LONG, win));
    MPI_Win_fence(0, win);
    CHECK_BYTES(fetched, ((long[]){1, 2, -1, -1}), sizeof fetched);
    MPI_Win_free(&win);
}

static void no_op_ignores_the_origin(void)
{
    long *mine = window_of_longs(1, &win), fetched[2] = {0};
    *mine = 10 + rank;
    MPI_Win_fence(0, win);
    RMA(next, MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, &fetched[0], 1, MPI_LONG, next, 0, 1,
                                 MPI_LONG, MPI_NO_OP, win));
    RMA(next, MPI_Fetch_and_op(NULL, &fetched[1], MPI_LONG, next, 0, MPI_NO_OP, win));
    MPI_Win_fence(0, win);
    CHECK_ALL(fetched, 2, 10 + next);
    MPI_Win_free(&win);
}

/* Under an MPI without them, this passes on its first check alone. */
static void large_count_forms(void)
{
    CHECK(size > 0);
#if MPI_VERSION >= 4
    long *mine, one = 1, fetched[4];
    MPI_Request requests[4];
    MPI_Win_allocate_c(4 * sizeof *mine, sizeof *mine, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
    count_window(MPI_COMM_WORLD);
    fill_longs(mine, 4, 10);
    MPI_Win_lock_all(0, win);
    settle(win);
    RMA(next, MPI_Put_c(&one, 1, MPI_LONG, next, 0, 1, MPI_LONG, win));
    RMA(next, MPI_Rput_c(&one, 1, MPI_LONG, next, 1, 1, MPI_LONG, win, &requests[0]));
    RMA(next, MPI_Accumulate_c(&one, 1, MPI_LONG, next, 2, 1, MPI_LONG, MPI_SUM, win));
    RMA(next,
        MPI_Raccumulate_c(&one, 1, MPI_LONG, next, 2, 1, MPI_LONG, MPI_SUM, win, &requests[1]));
    MPI_Win_flush(next, win);
    RMA(next, MPI_Get_c(&fetched[0], 1, MPI_LONG, next, 0, 1, MPI_LONG, win));
    RMA(next, MPI_Rget_c(&fetched[1], 1, MPI_LONG, next, 2, 1, MPI_LONG, win, &requests[2]));
    RMA(next, MPI_Get_accumulate_c(&one, 1, MPI_LONG, &fetched[2], 1, MPI_LONG, next, 3, 1,
                                   MPI_LONG, MPI_SUM, win));
    RMA(next, MPI_Rget_accumulate_c(&one, 1, MPI_LONG, &fetched[3], 1, MPI_LONG, next, 3, 1,
                                    MPI_LONG, MPI_SUM, win, &requests[3]));
    wait_all(4, requests);
    settle(win);
    CHECK_BYTES(fetched, ((long[]){1, 12, 10, 11}), sizeof fetched);
    CHECK_BYTES(mine, ((long[]){1, 1, 12, 12}), sizeof fetched);
    unlock_and_free(&win);
#endif
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(around_every_boundary), CASE(null_process),
                     CASE(zero_sizes), CASE(to_self), CASE(between_windows),
                     CASE(units_differ_by_rank), CASE(receiver_has_room_to_spare),
                     CASE(no_op_ignores_the_origin), CASE(large_count_forms));
}

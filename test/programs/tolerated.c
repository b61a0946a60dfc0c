/* Erroneous calls that the MPI library carries out with a plain result, and so Wraith too. */
#include "calls.h"

static MPI_Win win;

static void exchange_addresses(const void *memory, MPI_Aint *addresses)
{
    MPI_Get_address(memory, &addresses[rank]);
    MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, addresses, 1, MPI_AINT, MPI_COMM_WORLD);
}

static void open_dynamic_window(void)
{
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
}

/* As PETSc does. Some of the memory is private and some mapped, and some was never attached. */
static void memory_is_detached_early(void)
{
    static long kept[2] = {42, 43};
    long *mapped;
    MPI_Aint addresses[MAX_RANKS];
    MPI_Alloc_mem(sizeof kept, MPI_INFO_NULL, &mapped);
    memcpy(mapped, kept, sizeof kept);
    open_dynamic_window();
    MPI_Win_lock_all(0, win);
    long *blocks[] = {kept, mapped};
    for (int i = 0; i < LENGTH(blocks); i++) {
        MPI_Win_attach(win, blocks[i], sizeof(long));
        MPI_Win_detach(win, blocks[i]);
        exchange_addresses(blocks[i], addresses);
        check_remote(1, rank, addresses[rank], 42, win);
        check_remote(1, next, addresses[next], 42, win);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, next, addresses[next] + sizeof(long), win), 43);
        settle(win);
        CHECK_EQUAL(blocks[i][1], 44);
    }
    unlock_and_free(&win);
    MPI_Free_mem(mapped);
}

static void nothing_is_attached_there(void)
{
    open_dynamic_window();
    CHECK_EQUAL(MPI_Win_detach(win, &win), MPI_SUCCESS);
    MPI_Win_free(&win);
}

/* Blocks come and go at random. Rank 0 reads each that the last rank has attached, and as many
 * others as the argument says, so that the suite can count the diagnoses. */
static void attachments_in_any_order(void)
{
    enum { BLOCKS = 2000 };
    static long words[BLOCKS][2];
    bool attached[BLOCKS] = {0};
    uint64_t state = 1;
    int last = size - 1, misses = (int)numeric_argument();
    MPI_Aint addresses[MAX_RANKS];
    open_dynamic_window();
    for (int step = 0; step < 3 * BLOCKS; step++) {
        int i = random_below(&state, BLOCKS);
        words[i][0] = i;
        attached[i] = !attached[i];
        CHECK_EQUAL(attached[i] ? MPI_Win_attach(win, words[i], sizeof(long))
                                : MPI_Win_detach(win, words[i]),
                    MPI_SUCCESS);
    }
    exchange_addresses(words, addresses);
    MPI_Win_lock_all(0, win);
    for (int i = 0; rank == 0 && i < BLOCKS; i++) {
        long value;
        if (!attached[i] && misses-- <= 0)
            continue;
        get_longs(&value, 1, last, addresses[last] + i * (MPI_Aint)sizeof *words, win);
        MPI_Win_flush(last, win);
        CHECK_EQUAL(value, words[i][0]);
    }
    unlock_and_free(&win);
}

/* No unlock covers these, so each is complete when its call returns. */
static void another_rank_is_locked(void)
{
    long *mine = window_of_longs(CALLS, &win), value = 7;
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    for (enum call call = 0; call < CALLS; call++) {
        long result = -1;
        struct arguments arguments = on_longs(&value, &result, 1, next, call, win);
        describe("%s", calls[call].name);
        perform(call, &arguments);
        CHECK_EQUAL(result, calls[call].fetches ? 0 : -1);
        barrier();
        MPI_Win_sync(win);
        CHECK_EQUAL(mine[call], calls[call].only == MPI_NO_OP ? 0 : value);
    }
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

static void a_flush_of_another_rank(void)
{
    window_of_longs(1, &win);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    CHECK_EQUAL(MPI_Win_flush(next, win), MPI_SUCCESS);
    CHECK_EQUAL(MPI_Win_flush_local(next, win), MPI_SUCCESS);
    MPI_Win_unlock(rank, win);
    MPI_Win_free(&win);
}

static void elements_differ(void)
{
    long *mine = window_of_longs(3, &win), carry = 255, bytes = 0;
    double half = 0.5;
    MPI_Win_fence(0, win);
    RMA(next, MPI_Accumulate(&carry, 1, MPI_UNSIGNED_LONG, next, 0, 1, MPI_LONG, MPI_SUM, win));
    RMA(next, MPI_Accumulate(&carry, sizeof carry, MPI_BYTE, next, 0, 1, MPI_LONG, MPI_SUM, win));
    RMA(next, MPI_Accumulate(&half, sizeof half, MPI_BYTE, next, 1, 1, MPI_DOUBLE, MPI_SUM, win));
    RMA(next, MPI_Accumulate(&half, 1, MPI_DOUBLE, next, 2, 1, MPI_LONG, MPI_REPLACE, win));
    RMA(next, MPI_Get_accumulate(NULL, 0, MPI_INT, &bytes, sizeof bytes, MPI_BYTE, next, 0, 1,
                                 MPI_LONG, MPI_NO_OP, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(mine[0] == 510 && bytes == 510);
    CHECK_BYTES(mine + 1, ((double[]){0.5, 0.5}), 2 * sizeof half);
    MPI_Win_free(&win);
}

/* It gets the first elements, and nothing behind it is touched. */
static void the_result_is_too_small(void)
{
    enum { COUNT = 3000, ROOM = 1500 };
    long *mine = window_of_longs(COUNT, &win), *ones = longs_of(COUNT, 1);
    long *got = longs_before_a_hole(ROOM), *old = longs_before_a_hole(ROOM);
    MPI_Datatype spaced = vector_of(COUNT / 2, 1, 2, MPI_LONG);
    fill_longs(mine, COUNT, 5);
    MPI_Win_fence(0, win);
    RMA(next, MPI_Get(got, ROOM - 1, MPI_LONG, next, 0, COUNT, MPI_LONG, win));
    RMA(next, MPI_Get(got + ROOM - 1, 1, MPI_LONG, next, 0, 1, spaced, win));
    RMA(next, MPI_Get_accumulate(ones, COUNT, MPI_LONG, old, ROOM, MPI_LONG, next, 0, COUNT,
                                 MPI_LONG, MPI_SUM, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK_ALL(got, ROOM, 5);
    CHECK_ALL(old, ROOM, 5);
    CHECK_ALL(mine, COUNT, 6);
    MPI_Win_free(&win);
    MPI_Type_free(&spaced);
    free(ones);
}

/* What is written lies in the window, though the target's count goes beyond it. A post leaves the
 * fence's epoch open. */
static void a_short_put_after_a_post(void)
{
    long *mine = window_of_longs(2, &win), value = 9;
    MPI_Win_fence(0, win);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    RMA(next, MPI_Put(&value, 1, MPI_LONG, next, 0, 1000, MPI_LONG, win));
    MPI_Win_wait(win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(mine[0] == 9 && mine[1] == 0);
    MPI_Win_free(&win);
}

/* These two are for Open MPI. */

static void the_window_is_freed_in_an_epoch(void)
{
    for (long kind = 0; kind < 3; kind++) {
        long word = -1;
        MPI_Win_create(&word, sizeof word, sizeof word, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
        count_window(MPI_COMM_WORLD);
        if (kind == 0)
            MPI_Win_lock_all(0, win);
        else if (kind == 1)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
        else
            MPI_Win_fence(0, win);
        put_longs(&kind, 1, next, 0, win);
        CHECK_EQUAL(MPI_Win_free(&win), MPI_SUCCESS);
        CHECK_EQUAL(word, kind);
    }
}

static void any_datatype_is_taken(void)
{
    long *mine = window_of_longs(2, &win), values[] = {3, 4}, old = -1;
    MPI_Datatype mixed, derived = vector_of(1, 1, 1, MPI_LONG);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8},
                           (MPI_Datatype[]){MPI_LONG, MPI_DOUBLE}, &mixed);
    MPI_Type_commit(&mixed);
    MPI_Win_fence(0, win);
    RMA(next, MPI_Accumulate(values, 1, mixed, next, 0, 1, mixed, MPI_REPLACE, win));
    RMA(next, MPI_Fetch_and_op(values, &old, derived, next, 0, MPI_SUM, win));
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(old == 3 && mine[0] == 6 && mine[1] == 4);
    MPI_Win_free(&win);
    MPI_Type_free(&mixed);
    MPI_Type_free(&derived);
}

int main(int argc, char **argv)
{
    return RUN_CASES(
        MPI_THREAD_SINGLE, CASE(memory_is_detached_early), CASE(nothing_is_attached_there),
        CASE(attachments_in_any_order), CASE(another_rank_is_locked), CASE(a_flush_of_another_rank),
        CASE(elements_differ), CASE(the_result_is_too_small), CASE(a_short_put_after_a_post),
        CASE(the_window_is_freed_in_an_epoch), CASE(any_datatype_is_taken));
}

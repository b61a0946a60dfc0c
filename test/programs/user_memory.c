/* Created and dynamic windows, over memory that the program chose. */
#include "calls.h"

static MPI_Win win;

static MPI_Aint address_at_next(const void *memory)
{
    MPI_Aint here, there;
    MPI_Get_address(memory, &here);
    MPI_Sendrecv(&here, 1, MPI_AINT, previous, 0, &there, 1, MPI_AINT, next, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    return there;
}

static void open_dynamic_window(void)
{
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    count_window(MPI_COMM_WORLD);
    MPI_Win_lock_all(0, win);
}

static void overlapping_windows_on_the_stack(void)
{
    long words[6] = {0}, ones[] = {1, 1, 1};
    MPI_Win wins[2];
    for (int i = 0; i < 2; i++) {
        MPI_Win_create(words + 1 + i, sizeof ones, sizeof(long), MPI_INFO_NULL, MPI_COMM_WORLD,
                       &wins[i]);
        count_window(MPI_COMM_WORLD);
    }
    for (int i = 0; i < 2; i++) {
        MPI_Win_fence(0, wins[i]);
        add_longs(ones, 3, next, 0, wins[i]);
        MPI_Win_fence(0, wins[i]);
        MPI_Win_free(&wins[i]);
    }
    CHECK_BYTES(words, ((long[]){0, 1, 2, 2, 1, 0}), sizeof words);
}

/* Blocks come and go within one epoch, half of them from MPI_Alloc_mem. */
static void many_attachments(void)
{
    enum { BLOCKS = 300 };
    long *blocks[BLOCKS];
    MPI_Aint here[BLOCKS], there[BLOCKS];
    open_dynamic_window();
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < BLOCKS; i++) {
            MPI_Aint bytes = (1 + i) * sizeof(long);
            if ((i + round) % 2)
                MPI_Alloc_mem(bytes, MPI_INFO_NULL, &blocks[i]);
            else
                blocks[i] = allocate(bytes);
            fill_longs(blocks[i], 1 + i, i);
            MPI_Win_attach(win, blocks[i], bytes);
            MPI_Get_address(&blocks[i][i], &here[i]);
        }
        MPI_Sendrecv(here, BLOCKS, MPI_AINT, previous, 0, there, BLOCKS, MPI_AINT, next, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < BLOCKS; i++)
            CHECK_EQUAL(fetch_long(1, MPI_SUM, next, there[i], win), i);
        settle(win);
        for (int i = 0; i < BLOCKS; i++) {
            CHECK_ALL(blocks[i], i, i);
            CHECK_EQUAL(blocks[i][i], i + 1);
            MPI_Win_detach(win, blocks[i]);
            if ((i + round) % 2)
                MPI_Free_mem(blocks[i]);
            else
                free(blocks[i]);
        }
    }
    unlock_and_free(&win);
}

/* Only a target on our node can be checked at once. Another's error comes with the flush. */
static void check_out_of_range(enum call call, int count, MPI_Aint address)
{
    long values[] = {9, 9, 9}, results[] = {-1, -1, -1};
    struct arguments arguments = on_longs(values, results, count, next, address, win);
    describe("%s of %d longs", calls[call].name, count);
    int code = attempt(call, &arguments, NULL);
    if (code == MPI_SUCCESS) {
        tally.operations[next]++;
        code = MPI_Win_flush(next, win);
    }
    CHECK_EQUAL(error_class(code), MPI_ERR_RMA_RANGE);
    CHECK_ALL(results, 3, -1);
    CHECK_EQUAL(MPI_Win_flush(next, win), MPI_SUCCESS);
}

static void memory_that_is_not_there(void)
{
    long *words = longs_before_a_hole(2);
    open_dynamic_window();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, words, 2 * sizeof(long));
    MPI_Aint start = address_at_next(words);
    for (enum call call = 0; call < RPUT; call++) {
        check_out_of_range(call, 1, 0);
        check_out_of_range(call, 1, -8);
        check_out_of_range(call, calls[call].single ? 1 : 3, start + 2 * sizeof(long));
    }
    CHECK_EQUAL(error_class(MPI_Put(words, 1, MPI_LONG, rank, 0, 1, MPI_LONG, win)),
                MPI_ERR_RMA_RANGE);
    check_remote(2, next, start, 0, win);
    unlock_and_free(&win);
    CHECK_ALL(words, 2, 0);
}

static void attach_needs_a_dynamic_window(void)
{
    long word = 0;
    window_of_longs(1, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    CHECK_EQUAL(error_class(MPI_Win_attach(win, &word, sizeof word)), MPI_ERR_RMA_FLAVOR);
    CHECK_EQUAL(error_class(MPI_Win_detach(win, &word)), MPI_ERR_RMA_FLAVOR);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(overlapping_windows_on_the_stack),
                     CASE(many_attachments), CASE(memory_that_is_not_there),
                     CASE(attach_needs_a_dynamic_window));
}

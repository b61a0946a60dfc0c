/* Ranks that disagree on the ghosts' collectives. All get an error, and the window stays usable. */
#include "extensions.h"

enum { LONGS = 600000, MORE_THAN_UNDER_WAY = 20 };

static long *ones;

static void begin(int counters)
{
    ones = longs_of(LONGS, 1);
    open_window(LONGS, counters);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
}

static void check_still_works(void)
{
    CHECK_ALL(mine, LONGS, 0);
    OK(wraith_counter_reset(win, 0));
    exchange_counted(ones, 1, 0, 0);
    sum_counted(ones, LONGEST, 0, 0);
    await_exactly(0, 2);
    CHECK_ALL(mine, LONGEST, size);
    fill_longs(mine, LONGEST, 0);
    OK(wraith_counter_reset(win, 0));
}

static void end(void)
{
    check_still_works();
    close_window();
    free(ones);
}

struct call {
    bool reduces;
    int count;
    MPI_Datatype type;
};

static int make(struct call call, int counter)
{
    return call.reduces
               ? wraith_allreduce_counted(ones, call.count, call.type, MPI_SUM, 0, counter, win)
               : wraith_alltoall_counted(ones, call.count, call.type, 0, counter, win);
}

/* The ranks in the set `odd` make the second call, which may be one that fails. */
static void disagree(struct call usual, struct call other, uint64_t odd, int class)
{
    bool is_odd = odd >> rank & 1;
    int code = make(is_odd ? other : usual, 0);
    CHECK_EQUAL(error_class(code), is_odd ? class : MPI_SUCCESS);
    if (code == MPI_SUCCESS) {
        CHECK_EQUAL(error_class(wraith_counter_wait(win, 0, 1)), MPI_ERR_ARG);
        await_exactly(0, 1);
        OK(wraith_counter_reset(win, 0));
    }
    count_collective(0, size - 1, size - (class ? __builtin_popcountll(odd) : 0));
}

/* Each pair differs in the number of slices that its calls would take. */
static void different_lengths(void)
{
    int each = LONGS / size;
    const struct {
        struct call usual, other;
        int class;
    } pairs[] = {
        {{true, LONGEST, MPI_LONG}, {true, 1, MPI_LONG}, MPI_SUCCESS},
        {{true, 8192, MPI_LONG}, {true, LONGS, MPI_LONG}, MPI_SUCCESS},
        {{true, LONGEST, MPI_LONG}, {true, LONGEST, MPI_INT}, MPI_SUCCESS},
        {{false, each, MPI_LONG}, {false, 0, MPI_LONG}, MPI_SUCCESS},
        {{false, each, MPI_SHORT}, {false, each, MPI_LONG}, MPI_SUCCESS},
        {{false, each, MPI_LONG}, {false, each, MPI_DOUBLE}, MPI_SUCCESS},
        {{true, LONGEST, MPI_LONG}, {true, -1, MPI_LONG}, MPI_ERR_COUNT},
        {{true, LONGEST, MPI_LONG}, {false, 1, MPI_DATATYPE_NULL}, MPI_ERR_TYPE},
        {{false, each, MPI_LONG}, {false, LONGS, MPI_LONG}, MPI_ERR_RMA_RANGE},
    };
    begin(1);
    for (int i = 0; i < 2 * LENGTH(pairs); i++) {
        describe("pair %d", i);
        disagree(pairs[i / 2].usual, pairs[i / 2].other, 1ULL << (i % 2 ? size - 1 : 0),
                 pairs[i / 2].class);
    }
    end();
}

/* Every way to split the ranks in two. */
static void reduction_against_all_to_all(void)
{
    begin(1);
    for (uint64_t odd = 1; odd < (1ULL << size) - 1; odd++) {
        describe("set %d", (int)odd);
        int count = odd % 3 ? 1 : 10000;
        disagree((struct call){true, count, MPI_LONG}, (struct call){false, count, MPI_LONG}, odd,
                 MPI_SUCCESS);
    }
    end();
}

/* One rank makes calls that no other does. */
static void call_alone(int loner, int calls, int counter)
{
    for (int i = 0; rank == loner && i < calls; i++)
        OK(make((struct call){i % 2, 1 + i % 3 * 5000, MPI_LONG}, counter));
    count_collective(0, size - 1, calls);
}

static void check_free_fails(void)
{
    CHECK_EQUAL(error_class(MPI_Win_free(&win)), MPI_ERR_ARG);
    CHECK(win == MPI_WIN_NULL);
    free(ones);
}

static void surplus_calls_and_then_free(void)
{
    for (int counters = 0; counters < 2; counters++) {
        begin(counters);
        call_alone(counters ? 0 : size - 1, MORE_THAN_UNDER_WAY, WRAITH_NO_COUNTER);
        check_free_fails();
    }
}

static void a_wait_for_a_surplus_call(void)
{
    begin(1);
    check_still_works();
    call_alone(size - 1, 1, 0);
    if (rank < size - 1) {
        check_free_fails();
        return;
    }
    CHECK_EQUAL(error_class(wraith_counter_wait(win, 0, 1)), MPI_ERR_ARG);
    close_window();
    free(ones);
}

static void surplus_calls_and_then_new_counters(void)
{
    begin(1);
    call_alone(0, 2, 0);
    CHECK_EQUAL(error_class(wraith_win_set_counters(win, 2)), MPI_ERR_ARG);
    end();
}

static void print_error(MPI_Win *window, int *code, ...)
{
    (void)window;
    dprintf(STDOUT_FILENO, "raised %s\n", error_class(*code) == MPI_ERR_ARG ? "ARG" : "another");
}

/* The suite counts the errors, which come after the last check. */
static void surplus_calls_and_then_finalize(void)
{
    MPI_Errhandler handler;
    MPI_Win_create_errhandler(print_error, &handler);
    for (int i = 0; i < 4; i++) {
        begin(i % 2);
        MPI_Win_set_errhandler(win, handler);
        call_alone(i % size, i, WRAITH_NO_COUNTER);
    }
    MPI_Errhandler_free(&handler);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(different_lengths), CASE(reduction_against_all_to_all),
                     CASE(surplus_calls_and_then_free), CASE(a_wait_for_a_surplus_call),
                     CASE(surplus_calls_and_then_new_counters),
                     CASE(surplus_calls_and_then_finalize));
}

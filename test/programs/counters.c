/* Looking at counters, resetting and replacing them. */
#include "extensions.h"

static int has_reached(int counter, MPI_Count value)
{
    int reached = -1;
    OK(wraith_counter_test(win, counter, value, &reached));
    return reached;
}

static void test_read_and_reset(void)
{
    int served = -1;
    open_window(1, 2);
    OK(wraith_win_is_served(win, &served));
    CHECK_EQUAL(served, 1);
    for (int round = 0; round < 3; round++) {
        CHECK_EQUAL(counter_value(0), 0);
        CHECK(has_reached(0, 0) == 1 && has_reached(0, -1) == 1 && has_reached(0, 1) == 0);
        OK(wraith_counter_wait(win, 0, 0));
        barrier();
        for (int i = 0; i < 3; i++)
            notify(next, 0);
        notify(next, 1);
        await_exactly(1, 1 + round);
        CHECK(has_reached(0, 2) == 1 && has_reached(0, 3) == 1 && has_reached(0, 4) == 0);
        CHECK_EQUAL(has_reached(0, (MPI_Count)1 << 32), 0);
        CHECK_EQUAL(counter_value(0), 3);
        OK(wraith_counter_reset(win, 0));
        CHECK_EQUAL(counter_value(1), 1 + round);
    }
    close_window();
}

static void any_of_several(void)
{
    const int counters[] = {4, 2, 2, 0};
    const MPI_Count values[] = {1, 2, 1, 1};
    int index = 0, reached = -1;
    open_window(1, 5);
    OK(wraith_counter_waitany(win, 0, NULL, NULL, &index));
    CHECK_EQUAL(index, MPI_UNDEFINED);
    index = 0;
    OK(wraith_counter_testany(win, 0, NULL, NULL, &index, &reached));
    CHECK_EQUAL(index, MPI_UNDEFINED);

    /* Each write satisfies the position before the last one that was satisfied. */
    for (int last = LENGTH(counters) - 1; last >= 0; last--) {
        OK(wraith_counter_testany(win, 1 + last, counters, values, &index, &reached));
        CHECK(index == MPI_UNDEFINED && reached == 0);
        barrier();
        if (rank == 0)
            dawdle();
        notify(next, counters[last]);
        OK(wraith_counter_waitany(win, 1 + last, counters, values, &index));
        CHECK_EQUAL(index, last);
        OK(wraith_counter_waitany(win, LENGTH(counters), counters, values, &index));
        CHECK_EQUAL(index, last);
        OK(wraith_counter_testany(win, LENGTH(counters), counters, values, &index, &reached));
        CHECK(index == last && reached == 1);
    }
    close_window();
}

/* Writes that are under way belong to the old counters. */
static void set_again(void)
{
    const int numbers[] = {3, 3, 5000, 0, 1, WRAITH_MAX_COUNTERS, 2};
    long *ones = longs_of(LONGEST, 1);
    open_window(LONGEST, 1);
    for (int round = 0, last = 0; round < LENGTH(numbers); last = numbers[round++] - 1) {
        describe("round %d", round);
        add_counted(ones, LONGEST, next, 0, last);
        if (last >= 0)
            sum_counted(ones, 0, 0, last);
        OK(wraith_win_set_counters(win, numbers[round]));
        CHECK_ALL(mine, LONGEST, 1 + round);
        for (int counter = 0; counter < numbers[round]; counter += 1 + counter / 100)
            CHECK_EQUAL(counter_value(counter), 0);
        barrier();
        if (numbers[round] > 0) {
            notify(next, numbers[round] - 1);
            await_exactly(numbers[round] - 1, 1);
        }
        barrier();
    }
    close_window();
    free(ones);
}

static void all_get_the_largest_number(void)
{
    open_window(1, rank == size - 1 ? 700 : rank);
    notify(next, 699);
    await_exactly(699, 1);
    close_window();
}

static void each_window_has_its_own(void)
{
    MPI_Win other;
    MPI_Count value;
    open_window(1, 1);
    window_of_longs(1, &other);
    OK(wraith_win_set_counters(other, 1));
    for (int i = 0; i < 2; i++)
        RMA(next, wraith_put_counted(NULL, 0, MPI_LONG, next, 0, 0, MPI_LONG, 0, other));
    notify(next, 0);
    OK(wraith_counter_wait(other, 0, 2));
    await_exactly(0, 1);
    OK(wraith_counter_read(other, 0, &value));
    CHECK_EQUAL(value, 2);
    MPI_Win_free(&other);
    CHECK_EQUAL(counter_value(0), 1);
    close_window();
}

/* The write comes only after a send that needs the waiting rank's MPI to make progress. */
static void waiting_drives_the_host(void)
{
    long *values = longs_of(LONGEST, rank);
    open_window(1, 1);
    for (int round = 1; round <= 2; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (rank == 0)
            MPI_Irecv(values, LONGEST, MPI_LONG, size - 1, 0, MPI_COMM_WORLD, &request);
        barrier();
        if (rank == size - 1) {
            dawdle();
            MPI_Ssend(values, LONGEST, MPI_LONG, 0, 0, MPI_COMM_WORLD);
            notify(0, 0);
        }
        for (int attempt = 0; rank == 0 && round == 1 && !has_reached(0, 1); attempt++)
            relax(attempt);
        if (rank == 0)
            await_exactly(0, round);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    CHECK_ALL(values, LONGEST, rank == 0 ? size - 1 : rank);
    close_window();
    free(values);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(test_read_and_reset), CASE(any_of_several),
                     CASE(set_again), CASE(all_get_the_largest_number),
                     CASE(each_window_has_its_own), CASE(waiting_drives_the_host));
}

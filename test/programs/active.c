/* Active-target synchronisation: fence, and post, start, complete, wait and test. */
#include "harness.h"

enum { LARGE = 160000, ROUNDS = 6 };

static MPI_Win win;

/* Small and large transfers in turn, since only the large ones are still in flight at the end. */
static int count_in(int round)
{
    return round % 2 ? LARGE : 3;
}

static void fence_completes_both_sides(void)
{
    long *mine = window_of_longs(2 * LARGE, &win), *values = longs_of(LARGE, 0),
         *fetched = longs_of(LARGE, 0);
    for (int round = 0; round < ROUNDS; round++) {
        int count = count_in(round);
        describe("round %d", round);
        fill_longs(values, count, round + rank);
        fill_longs(mine + LARGE, count, round - rank);
        MPI_Win_fence(0, win);
        put_longs(values, count, next, 0, win);
        get_longs(fetched, count, next, LARGE, win);
        MPI_Win_fence(0, win);
        CHECK_ALL(mine, count, round + previous);
        CHECK_ALL(fetched, count, round - next);
    }
    MPI_Win_free(&win);
    free(values);
    free(fetched);
}

/* No assertion lets an operation land before its target has reached the opening fence. */
static void fence_with_asserts(void)
{
    long *mine = window_of_longs(1, &win), one = 1, fetched;
    for (int round = 0; round < ROUNDS; round++) {
        describe("round %d", round);
        if (rank == round % size)
            dawdle();
        *mine = 100 * round;
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
        for (int target = 0; target < size; target++)
            add_longs(&one, 1, target, 0, win);
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT, win);
        CHECK_EQUAL(*mine, 100 * round + size);
        get_longs(&fetched, 1, next, 0, win);
        MPI_Win_fence(MPI_MODE_NOSTORE | MPI_MODE_NOPUT | MPI_MODE_NOSUCCEED, win);
        CHECK_EQUAL(fetched, 100 * round + size);
    }
    MPI_Win_free(&win);
}

/* What one origin wrote in an epoch, another must find in the next. */
static void fence_orders_third_parties(void)
{
    long *values = longs_of(LARGE, 0);
    window_of_longs(LARGE, &win);
    MPI_Win_fence(0, win);
    for (int round = 0; round < ROUNDS; round++) {
        int target = round / 2 % size;
        fill_longs(values, LARGE, rank == round % size ? 1 + round : -1);
        if (rank == round % size)
            put_longs(values, LARGE, target, 0, win);
        MPI_Win_fence(0, win);
        get_longs(values, 1, target, LARGE - 1, win);
        MPI_Win_fence(0, win);
        CHECK_EQUAL(*values, 1 + round);
    }
    MPI_Win_free(&win);
    free(values);
}

static void end_exposure(bool by_testing)
{
    if (!by_testing)
        MPI_Win_wait(win);
    for (int tries = 0, done = !by_testing; !done; relax(tries++))
        MPI_Win_test(win, &done);
}

/* The slow rank's stores come before its post, and so before any operation aimed at it. */
static void post_and_start_round_a_ring(void)
{
    long *mine = window_of_longs(2 * LARGE, &win), *ones = longs_of(LARGE, 1),
         *fetched = longs_of(LARGE, 0);
    MPI_Group origins = group_of(1, &previous), targets = group_of(1, &next);
    for (int round = 0; round < 2 * ROUNDS; round++) {
        int count = count_in(round);
        describe("round %d", round);
        if (rank == round / 2 % size)
            dawdle();
        fill_longs(mine, 2 * LARGE, 10 * round + rank);
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
        add_longs(ones, count, next, 0, win);
        get_longs(fetched, count, next, LARGE, win);
        MPI_Win_complete(win);
        CHECK_ALL(fetched, count, 10 * round + next);
        end_exposure(round % 3 == 0);
        CHECK_ALL(mine, count, 10 * round + rank + 1);
    }
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    MPI_Win_free(&win);
    free(ones);
    free(fetched);
}

/* MPI_MODE_NOCHECK sends no notice, and must not use up or leave behind that of another epoch. */
static void post_and_start_with_asserts(void)
{
    long *mine = window_of_longs(1, &win), one = 1, fetched;
    MPI_Group everyone;
    MPI_Comm_group(MPI_COMM_WORLD, &everyone);
    for (int round = 0; round < ROUNDS; round++) {
        int no_check = round % 2 ? 0 : MPI_MODE_NOCHECK;
        describe("round %d", round);
        if (rank == 0)
            dawdle();
        *mine = 100 * round;
        MPI_Win_post(everyone, no_check, win);
        if (no_check)
            barrier();
        MPI_Win_start(everyone, no_check, win);
        for (int target = 0; target < size; target++)
            add_longs(&one, 1, target, 0, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        CHECK_EQUAL(*mine, 100 * round + size);

        MPI_Win_post(everyone, MPI_MODE_NOSTORE | MPI_MODE_NOPUT, win);
        MPI_Win_start(everyone, 0, win);
        get_longs(&fetched, 1, next, 0, win);
        MPI_Win_complete(win);
        MPI_Win_wait(win);
        CHECK_EQUAL(fetched, 100 * round + size);
    }
    MPI_Group_free(&everyone);
    MPI_Win_free(&win);
}

static void test_is_false_until_all_complete(void)
{
    long *mine = window_of_longs(1, &win), one = 1;
    int others[MAX_RANKS], root = 0, done;
    for (int i = 1; i < size; i++)
        others[i - 1] = size - i;
    MPI_Group group = rank == root ? group_of(size - 1, others) : group_of(1, &root);
    if (rank == root) {
        MPI_Win_post(group, 0, win);
        for (int origin = 1; origin < size; origin++) {
            dawdle();
            MPI_Win_test(win, &done);
            CHECK(!done);
            send_signal(origin);
        }
        end_exposure(true);
        CHECK_EQUAL(*mine, size - 1);
    } else {
        MPI_Win_start(group, 0, win);
        add_longs(&one, 1, root, 0, win);
        await_signal(root);
        MPI_Win_complete(win);
    }
    MPI_Group_free(&group);
    MPI_Win_free(&win);
}

/* Origins that are ready early must not be taken for the one that the target has named. */
static void origins_take_turns(void)
{
    long *mine = window_of_longs(1, &win);
    for (long turn = 0; turn < 3 * (size - 1); turn++) {
        int origin = size - 1 - turn % (size - 1), root = 0;
        MPI_Group group = group_of(1, rank == root ? &origin : &root);
        if (rank == root) {
            MPI_Win_post(group, 0, win);
            MPI_Win_wait(win);
            CHECK_EQUAL(*mine, turn);
        } else if (rank == origin) {
            MPI_Win_start(group, 0, win);
            put_longs(&turn, 1, root, 0, win);
            MPI_Win_complete(win);
        }
        MPI_Group_free(&group);
    }
    MPI_Win_free(&win);
}

static void empty_epochs(void)
{
    long *mine = window_of_longs(1, &win);
    MPI_Win_fence(0, win);
    MPI_Win_fence(MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED, win);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);

    /* The groups may go while the epochs last. */
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Group origins = group_of(1, &previous), targets = group_of(1, &next);
        MPI_Win_post(origins, 0, win);
        MPI_Win_start(targets, 0, win);
        MPI_Group_free(&origins);
        MPI_Group_free(&targets);
        MPI_Win_complete(win);
        end_exposure(round % 2);
    }
    CHECK_EQUAL(*mine, 0);
    MPI_Win_free(&win);
}

/* A post on one window must not open an epoch on another. */
static void windows_keep_their_own_epochs(void)
{
    MPI_Win late;
    long *first = window_of_longs(1, &win), *second = window_of_longs(1, &late), one = 1;
    MPI_Group origins = group_of(1, &previous), targets = group_of(1, &next);
    MPI_Win_post(origins, 0, win);
    if (rank == 0)
        dawdle();
    *second = 10;
    MPI_Win_post(origins, 0, late);
    MPI_Win_start(targets, 0, late);
    add_longs(&one, 1, next, 0, late);
    MPI_Win_complete(late);
    MPI_Win_start(targets, 0, win);
    if (rank == 0)
        dawdle();
    add_longs(&one, 1, next, 0, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK_EQUAL(*first, 1);
    MPI_Win_wait(late);
    CHECK_EQUAL(*second, 11);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    MPI_Win_free(&win);
    MPI_Win_free(&late);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(fence_completes_both_sides), CASE(fence_with_asserts),
                     CASE(fence_orders_third_parties), CASE(post_and_start_round_a_ring),
                     CASE(post_and_start_with_asserts), CASE(test_is_false_until_all_complete),
                     CASE(origins_take_turns), CASE(empty_epochs),
                     CASE(windows_keep_their_own_epochs));
}

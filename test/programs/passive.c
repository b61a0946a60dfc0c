/* Passive-target synchronisation: locks, flushes and MPI_Win_sync. */
#include "harness.h"

enum { LARGE = 300000, ROUNDS = 100 };

static MPI_Win win;

/* Nothing but the lock makes this atomic. The owner takes part with plain loads and stores. */
static void exclusive_locks_exclude(void)
{
    long *mine = window_of_longs(1, &win), value;
    for (int round = 0; round < ROUNDS; round++)
        for (int target = 0; target < size; target++) {
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
            if (target == rank && round % 2) {
                value = *mine;
                sched_yield();
                *mine = value + 1;
            } else {
                get_longs(&value, 1, target, 0, win);
                MPI_Win_flush(target, win);
                value++;
                put_longs(&value, 1, target, 0, win);
            }
            MPI_Win_unlock(target, win);
        }
    barrier();
    CHECK_EQUAL(*mine, ROUNDS * size);
    MPI_Win_free(&win);
}

enum access { EXCLUSIVE, SHARED, ALL, ACCESSES };

static void lock(enum access access, int target)
{
    if (access == ALL)
        MPI_Win_lock_all(0, win);
    else
        MPI_Win_lock(access == SHARED ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, win);
}

static void unlock(enum access access, int target)
{
    if (access == ALL)
        MPI_Win_unlock_all(win);
    else
        MPI_Win_unlock(target, win);
}

/* Rank 0 keeps the word at -1 while it holds the lock, so no one else may ever read that. */
static void check_exclusion(enum access held, enum access wanted, int target)
{
    describe("holding %d, wanting %d, on rank %d", held, wanted, target);
    if (rank == 0) {
        lock(held, target);
        fetch_long(-1, MPI_REPLACE, target, 0, win);
    }
    barrier();
    if (rank == 0) {
        dawdle();
        CHECK_EQUAL(fetch_long(1, MPI_REPLACE, target, 0, win), -1);
        unlock(held, target);
    } else {
        lock(wanted, target);
        check_remote(1, target, 0, 1, win);
        unlock(wanted, target);
    }
    barrier();
}

static void conflicting_locks_wait(void)
{
    window_of_longs(1, &win);
    for (int target = 0; target < size; target += size - 1)
        for (enum access held = 0; held < ACCESSES; held++)
            for (enum access wanted = 0; wanted < ACCESSES; wanted++)
                if (held == EXCLUSIVE || wanted == EXCLUSIVE)
                    check_exclusion(held, wanted, target);
    MPI_Win_free(&win);
}

/* Everyone reaches the barrier with a lock that has been used, and so granted. */
static void compatible_locks_coexist(void)
{
    MPI_Win other;
    window_of_longs(1, &win);
    window_of_longs(1, &other);
    enum access access = rank % 2 ? ALL : SHARED;
    lock(access, 0);
    check_remote(1, 0, 0, 0, win);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, other);
    check_remote(1, next, 0, 0, other);
    barrier();
    MPI_Win_unlock(next, other);
    unlock(access, 0);
    MPI_Win_free(&other);
    MPI_Win_free(&win);
}

static void several_targets_at_once(void)
{
    long *mine = window_of_longs(1, &win), one = 1;
    for (int round = 0; round < 10; round++) {
        /* A flush makes sure of each lock, so all ranks take them in one order. */
        for (int target = 0; target < size; target++) {
            lock((round + target) % 2 ? SHARED : EXCLUSIVE, target);
            fetch_long(1, MPI_SUM, target, 0, win);
        }
        for (int target = 0; target < size; target++) {
            add_longs(&one, 1, target, 0, win);
            MPI_Win_unlock(target, win);
        }
    }
    barrier();
    CHECK_EQUAL(*mine, 20 * size);
    MPI_Win_free(&win);
}

/* The readers stop only when the writer has had its turn. */
static void readers_do_not_starve_a_writer(void)
{
    window_of_longs(1, &win);
    for (int writer = 0; writer < size; writer++) {
        long seen = 0;
        if (rank == writer) {
            dawdle();
            lock(EXCLUSIVE, 0);
            CHECK_EQUAL(fetch_long(1, MPI_SUM, 0, 0, win), writer);
            unlock(EXCLUSIVE, 0);
        }
        while (rank != writer && seen <= writer) {
            lock(SHARED, 0);
            seen = fetch_long(0, MPI_NO_OP, 0, 0, win);
            usleep(500);
            unlock(SHARED, 0);
        }
    }
    MPI_Win_free(&win);
}

/* An unlock that overtook the data would let the next holder see two writers' values. */
/* The first rank holds a shared lock until the last has had many, and the second asks to write. */
static void readers_pass_a_writer_in_the_end(void)
{
    int target = (int)numeric_argument();
    long one = 1, *mine = window_of_longs(1, &win);
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
    barrier();
    if (rank == 0) {
        await_signal(size - 1);
        MPI_Win_unlock(target, win);
    } else if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        put_longs(&one, 1, target, 0, win);
        MPI_Win_unlock(target, win);
    } else if (rank == size - 1) {
        for (int round = 0; round < 20; round++) {
            dawdle();
            MPI_Win_lock(MPI_LOCK_SHARED, target, 0, win);
            check_remote(1, target, 0, 0, win);
            MPI_Win_unlock(target, win);
        }
        send_signal(0);
    }
    barrier();
    MPI_Win_sync(win);
    CHECK_EQUAL(*mine, rank == target);
    MPI_Win_free(&win);
}

static void unlock_follows_the_data(void)
{
    long *values = longs_of(LARGE, 0);
    window_of_longs(LARGE, &win);
    for (int round = 0; round < 8; round++) {
        lock(EXCLUSIVE, 0);
        fill_longs(values, LARGE, round * size + rank);
        put_longs(values, LARGE, 0, 0, win);
        unlock(EXCLUSIVE, 0);
        fill_longs(values, LARGE, -1);
        lock(round % 2 ? ALL : SHARED, 0);
        get_longs(values, LARGE, 0, 0, win);
        unlock(round % 2 ? ALL : SHARED, 0);
        CHECK(values[0] >= 0);
        CHECK_ALL(values, LARGE, values[0]);
    }
    MPI_Win_free(&win);
    free(values);
}

/* An epoch that took no lock must give none back, or the real ones afterwards would fail. */
static void no_check_and_empty_epochs(void)
{
    long *mine = window_of_longs(1, &win), one = 1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, MPI_MODE_NOCHECK, win);
    add_longs(&one, 1, next, 0, win);
    MPI_Win_unlock(next, win);
    barrier();
    MPI_Win_lock(MPI_LOCK_SHARED, next, MPI_MODE_NOCHECK, win);
    add_longs(&one, 1, next, 0, win);
    MPI_Win_unlock(next, win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    add_longs(&one, 1, next, 0, win);
    MPI_Win_unlock_all(win);
    barrier();
    CHECK_EQUAL(*mine, 3);
    for (enum access access = 0; access < ACCESSES; access++) {
        lock(access, size - 1);
        unlock(access, size - 1);
    }
    barrier();
    check_exclusion(EXCLUSIVE, SHARED, size - 1);
    check_exclusion(SHARED, EXCLUSIVE, size - 1);
    MPI_Win_free(&win);
}

enum flush { FLUSH, FLUSH_ALL, FLUSH_LOCAL, FLUSH_LOCAL_ALL, FLUSHES };

static void flush(enum flush kind)
{
    if (kind == FLUSH)
        MPI_Win_flush(next, win);
    else if (kind == FLUSH_ALL)
        MPI_Win_flush_all(win);
    else if (kind == FLUSH_LOCAL)
        MPI_Win_flush_local(next, win);
    else
        MPI_Win_flush_local_all(win);
}

/* Any flush frees the origin's buffers. The first two also let the target see the data. */
static void check_flush(enum flush kind, long *mine, int count)
{
    describe("flush %d of %d longs", kind, count);
    long *values = longs_of(count, 5), *fetched = longs_of(count, -1);
    fill_longs(mine, 3 * count, 10 + rank);
    MPI_Win_sync(win);
    barrier();
    put_longs(values, count, next, 0, win);
    add_longs(values, count, next, count, win);
    get_longs(fetched, count, next, 2 * count, win);
    flush(kind);
    fill_longs(values, count, -2);
    CHECK_ALL(fetched, count, 10 + next);
    if (kind >= FLUSH_LOCAL)
        flush(FLUSH);
    barrier();
    MPI_Win_sync(win);
    CHECK_EQUAL(mine[2 * count - 1], 15 + rank);
    CHECK_ALL(mine, count, 5);
    CHECK_ALL(mine + count, count, 15 + rank);
    free(values);
    free(fetched);
}

static void four_flushes(void)
{
    long *mine = window_of_longs(3 * LARGE, &win);
    for (enum access access = SHARED; access <= ALL; access++) {
        lock(access, next);
        for (enum flush kind = 0; kind < FLUSHES; kind++)
            for (int count = 30; count <= LARGE; count *= 100)
                check_flush(kind, mine, count);
        unlock(access, next);
    }
    MPI_Win_free(&win);
}

/* The usual way to notify: data, flush, flag; and a target that polls with MPI_Win_sync. */
static void flag_follows_flushed_data(void)
{
    enum { COUNT = 40000 };
    long *mine = window_of_longs(1 + COUNT, &win), *values = longs_of(COUNT, 0);
    MPI_Win_sync(win);
    MPI_Win_lock_all(0, win);
    for (long round = 1; round <= 20; round++) {
        fill_longs(values, COUNT, round);
        put_longs(values, COUNT, next, 1, win);
        MPI_Win_flush(next, win);
        fetch_long(round, MPI_REPLACE, next, 0, win);
        for (int tries = 0; *(volatile long *)mine != round; relax(tries++))
            MPI_Win_sync(win);
        MPI_Win_sync(win);
        CHECK_ALL(mine + 1, COUNT, round);
        barrier();
    }
    unlock_and_free(&win);
    free(values);
}

/* A last fence without MPI_MODE_NOSUCCEED opens no epoch unless an operation follows it. */
static void locks_after_a_fence(void)
{
    long *mine = window_of_longs(1, &win), one = 1;
    for (enum access access = 0; access < ACCESSES; access++) {
        MPI_Win_fence(0, win);
        add_longs(&one, 1, next, 0, win);
        MPI_Win_fence(0, win);
        lock(access, next);
        add_longs(&one, 1, next, 0, win);
        unlock(access, next);
        barrier();
    }
    CHECK_EQUAL(*mine, 2 * ACCESSES);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(exclusive_locks_exclude), CASE(conflicting_locks_wait),
                     CASE(compatible_locks_coexist), CASE(several_targets_at_once),
                     CASE(readers_do_not_starve_a_writer), CASE(readers_pass_a_writer_in_the_end),
                     CASE(unlock_follows_the_data), CASE(no_check_and_empty_epochs),
                     CASE(four_flushes), CASE(flag_follows_flushed_data),
                     CASE(locks_after_a_fence));
}

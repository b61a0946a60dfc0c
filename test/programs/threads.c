/* MPI_THREAD_MULTIPLE: threads share windows, and one that waits does not hold up the rest. */
#include "harness.h"
#include "workers.h"

enum { THREADS = 3, ROUNDS = 60, SLICE = 3000 };

static MPI_Win win;
static long *mine;

static void level_is_reported(void)
{
    int level, is_main;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    CHECK(level == MPI_THREAD_MULTIPLE && is_main);
}

/* Each thread has a slice of its own, and types that come and go; all share one counter. */
static void use_own_slice(int index)
{
    long values[SLICE], fetched[SLICE];
    MPI_Aint at = 1 + index * 2 * SLICE;
    for (int round = 1; round <= ROUNDS; round++) {
        int count = round % 2 ? SLICE : round;
        MPI_Request request;
        MPI_Datatype type = vector_of(count, 1, 1 + round % 3 % 2, MPI_LONG);
        describe("thread %d, round %d", index, round);
        fill_longs(values, count, round * THREADS + index);
        RMA(next, MPI_Put(values, count, MPI_LONG, next, at, 1, type, win));
        if (index % 2)
            MPI_Win_flush_all(win);
        else
            MPI_Win_flush(next, win);
        RMA(next, MPI_Rget(fetched, count, MPI_LONG, next, at, 1, type, win, &request));
        MPI_Type_free(&type);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_ALL(fetched, count, round * THREADS + index);
        fetch_long(1, MPI_SUM, 0, 0, win);
    }
}

static void one_epoch_for_all(void)
{
    window_of_longs(1 + THREADS * 2 * SLICE, &win);
    MPI_Win_lock_all(0, win);
    in_threads(THREADS, use_own_slice);
    settle(win);
    check_remote(1, 0, 0, THREADS * ROUNDS * size, win);
    unlock_and_free(&win);
}

static void count_under_lock(int target)
{
    for (int round = 0; round < ROUNDS; round++) {
        long value;
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
        get_longs(&value, 1, target, 0, win);
        MPI_Win_flush(target, win);
        value++;
        put_longs(&value, 1, target, 0, win);
        MPI_Win_unlock(target, win);
    }
}

static void a_thread_for_each_target(void)
{
    mine = window_of_longs(1, &win);
    in_threads(size, count_under_lock);
    barrier();
    CHECK_EQUAL(*mine, ROUNDS * size);
    MPI_Win_free(&win);
}

static MPI_Comm comms[THREADS];

static void make_windows(int index)
{
    for (long round = 1; round <= 8; round++) {
        MPI_Win own;
        long *word = window_on(comms[index], sizeof(long), sizeof(long), &own);
        long value = round * THREADS + index;
        MPI_Win_fence(0, own);
        put_longs(&value, 1, next, 0, own);
        MPI_Win_fence(0, own);
        CHECK_EQUAL(*word, value);
        MPI_Win_free(&own);
    }
}

static void windows_come_and_go(void)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
    in_threads(THREADS, make_windows);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

static MPI_Win signals;
static long *signalled;
static void (*wait_for_rank_1)(void);

static void wait_or_signal(int index)
{
    if (index == 0) {
        wait_for_rank_1();
    } else {
        dawdle();
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, signals);
        fetch_long(1, MPI_SUM, 1, 0, signals);
        MPI_Win_unlock(1, signals);
    }
}

/* Rank 1 ends the wait of one thread of rank 0 only when another thread's RMA has reached it. */
static void check_wait(void (*wait)(void), void (*release)(void))
{
    static long rounds;
    wait_for_rank_1 = wait;
    barrier();
    if (rank == 0) {
        in_threads(2, wait_or_signal);
    } else {
        watch(signalled, ++rounds);
        release();
    }
}

static void fence(void)
{
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
}

static void unlock(void)
{
    MPI_Win_unlock(1, win);
}

static void lock(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
    check_remote(1, 1, 0, 0, win);
}

static void lock_and_unlock(void)
{
    lock();
    unlock();
}

static void expose(void)
{
    MPI_Group peer = group_of(1, &next);
    MPI_Win_post(peer, 0, win);
    MPI_Win_wait(win);
    MPI_Group_free(&peer);
}

static void visit(void)
{
    long value;
    MPI_Group peer = group_of(1, &next);
    MPI_Win_start(peer, 0, win);
    get_longs(&value, 1, next, 0, win);
    MPI_Win_complete(win);
    MPI_Group_free(&peer);
}

static void receive(void)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void send(void)
{
    send_signal(0);
}

static void allocate_window(void)
{
    window_of_longs(1, &win);
}

static void free_window(void)
{
    MPI_Win_free(&win);
}

/* Needs two ranks. */
static void waits_block_one_thread_only(void)
{
    signalled = window_of_longs(1, &signals);
    check_wait(allocate_window, allocate_window);
    check_wait(fence, fence);
    if (rank == 1)
        lock();
    check_wait(lock_and_unlock, unlock);
    check_wait(expose, visit);
    check_wait(visit, expose);
    check_wait(receive, send);
    check_wait(free_window, free_window);
    MPI_Win_free(&signals);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_MULTIPLE, CASE(level_is_reported), CASE(one_epoch_for_all),
                     CASE(a_thread_for_each_target), CASE(windows_come_and_go),
                     CASE(waits_block_one_thread_only));
}

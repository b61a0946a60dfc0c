/* Waits that must keep other things moving. */
#include "harness.h"

#include <pthread.h>

static MPI_Win win;

/* Rank 1 raises the flag only after its send has been matched, which needs rank 0's MPI. */
static void requests_drive_other_messages(void)
{
    long flag = 0, message = 0, one = 1;
    window_of_longs(1, &win);
    MPI_Win_lock_all(0, win);
    if (rank == 0) {
        MPI_Request receive, request;
        MPI_Irecv(&message, 1, MPI_LONG, 1, 0, MPI_COMM_WORLD, &receive);
        MPI_Send(NULL, 0, MPI_LONG, 1, 0, MPI_COMM_WORLD);
        while (!flag) {
            RMA(1, MPI_Rget_accumulate(NULL, 0, MPI_LONG, &flag, 1, MPI_LONG, 1, 0, 1, MPI_LONG,
                                       MPI_NO_OP, win, &request));
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        }
        MPI_Wait(&receive, MPI_STATUS_IGNORE);
        CHECK_EQUAL(message, 1);
    } else {
        MPI_Recv(NULL, 0, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        usleep(10000);
        MPI_Ssend(&one, 1, MPI_LONG, 0, 0, MPI_COMM_WORLD);
        fetch_long(1, MPI_REPLACE, 1, 0, win);
    }
    unlock_and_free(&win);
}

/* Before MPI-4.1 there is only the first way. */
static int is_complete(MPI_Request request, int way)
{
    int flag = 0;
    if (way == 0 || MPI_VERSION * 100 + MPI_SUBVERSION < 401)
        MPI_Request_get_status(request, &flag, MPI_STATUS_IGNORE);
#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
    int index;
    MPI_Status status;
    if (way == 1)
        MPI_Request_get_status_all(1, &request, &flag, &status);
    if (way == 2)
        MPI_Request_get_status_any(1, &request, &index, &flag, &status);
    if (way == 3)
        MPI_Request_get_status_some(1, &request, &flag, &index, &status);
#endif
    return flag;
}

static void every_status_query_makes_progress(void)
{
    *window_of_longs(1, &win) = 10 + rank;
    MPI_Win_lock_all(0, win);
    settle(win);
    for (int way = 0; way < 4; way++) {
        long value = 0;
        MPI_Request request;
        RMA(next, MPI_Rget(&value, 1, MPI_LONG, next, 0, 1, MPI_LONG, win, &request));
        while (!is_complete(request, way))
            ;
        CHECK_EQUAL(value, 10 + next);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    unlock_and_free(&win);
}

enum wait {
    FOR_REQUEST,
    FOR_POST,
    FOR_COMPLETE,
    BY_TESTING,
    IN_HOST_FENCE,
    TO_FREE,
    TO_MAKE,
    WAITS
};

/* Rank 0 cannot leave before rank 1 has come. */
static void wait_for_rank_one(enum wait wait, MPI_Win *served, MPI_Win native, MPI_Request *receive)
{
    MPI_Group peer = group_of(1, &next);
    if (wait == FOR_REQUEST && rank == 0) {
        MPI_Wait(receive, MPI_STATUS_IGNORE);
    } else if (wait == FOR_REQUEST) {
        send_signal(0);
    } else if (wait == IN_HOST_FENCE) {
        MPI_Win_fence(0, native);
    } else if (wait == TO_FREE) {
        MPI_Win_free(served);
    } else if (wait == TO_MAKE) {
        window_of_longs(1, served);
    } else if ((wait == FOR_POST) == (rank == 0)) {
        MPI_Win_start(peer, 0, *served);
        MPI_Win_complete(*served);
    } else {
        MPI_Win_post(peer, 0, *served);
        for (int attempt = 0, over = 0; !over; attempt++) {
            relax(attempt);
            over = wait != BY_TESTING;
            CHECK_EQUAL(over ? MPI_Win_wait(*served) : MPI_Win_test(*served, &over), MPI_SUCCESS);
        }
    }
    MPI_Group_free(&peer);
}

/* Rank 1 comes only when it has seen writes that rank 0 never flushes: the last of a burst, which
 * are held, or the end of an accumulate too long to leave at once. */
static void every_wait_sends_what_is_held(void)
{
    enum { BURST = 15, LONG = 2 * MIB };
    MPI_Win served, native;
    MPI_Info declining;
    MPI_Request receive = MPI_REQUEST_NULL;
    long *ones = longs_of(LONG, 1), *mine = window_of_longs(LONG, &win);
    window_of_longs(1, &served);
    MPI_Info_create(&declining);
    MPI_Info_set(declining, "async_config", "off");
    MPI_Win_create(ones, sizeof *ones, 1, declining, MPI_COMM_WORLD, &native);
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        MPI_Irecv(NULL, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &receive);
    for (enum wait wait = 0; wait < WAITS; wait++) {
        if (rank == 0 && wait == FOR_REQUEST)
            add_longs(ones, LONG, 1, 0, win);
        for (int i = 0; rank == 0 && i < BURST; i++)
            add_longs(ones, 1, 1, LONG - 1, win);
        if (rank == 1)
            watch(&mine[LONG - 1], 1 + BURST * (1 + wait));
        wait_for_rank_one(wait, &served, native, &receive);
        settle(win);
    }
    CHECK_EQUAL(mine[LONG - 1], rank * (1 + BURST * WAITS));
    unlock_and_free(&win);
    MPI_Win_free(&served);
    MPI_Win_free(&native);
    MPI_Info_free(&declining);
    free(ones);
}

/* Rank 1 takes each value out of its window as it appears, and must find none twice. */
static void a_put_lands_once(void)
{
    enum { PUTS = 3000000 };
    long *mine = window_of_longs(1, &win);
    MPI_Win_lock_all(0, win);
    for (long value = 1; rank == 0 && value <= PUTS; value++) {
        put_longs(&value, 1, 1, 0, win);
        MPI_Win_flush(1, win);
    }
    for (long last = 0; rank == 1 && last < PUTS;) {
        long value = __atomic_exchange_n(mine, 0, __ATOMIC_SEQ_CST);
        if (value) {
            CHECK(value > last);
            last = value;
        }
    }
    unlock_and_free(&win);
}

static atomic_int lockers;

static void *increment_under_lock(void *window)
{
    MPI_Win locked = *(MPI_Win *)window;
    lockers++;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, locked);
    fetch_long(1, MPI_SUM, 1, 0, locked);
    MPI_Win_unlock(1, locked);
    return NULL;
}

/* While rank 1 holds each window's lock, a thread of rank 0 queues for it, and the main thread
 * does `meanwhile`. */
static void with_queued_locks(int count, MPI_Win *windows, void (*meanwhile)(void))
{
    pthread_t *threads = allocate(count * sizeof *threads);
    for (int i = 0; i < count && rank == 1; i++)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, windows[i]);
    barrier();
    if (rank == 0) {
        for (int i = 0; i < count; i++)
            pthread_create(&threads[i], NULL, increment_under_lock, &windows[i]);
        while (lockers < count)
            usleep(1000);
        usleep(100000);
        meanwhile();
    }
    barrier();
    for (int i = 0; i < count; i++) {
        if (rank == 0)
            pthread_join(threads[i], NULL);
        else
            MPI_Win_unlock(1, windows[i]);
    }
    barrier();
    free(threads);
}

static void flush_all_under_own_lock(void)
{
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    CHECK_EQUAL(MPI_Win_flush_all(win), MPI_SUCCESS);
    MPI_Win_unlock(0, win);
}

static void flush_passes_another_threads_lock(void)
{
    long *base = window_of_longs(1, &win);
    with_queued_locks(1, &win, flush_all_under_own_lock);
    CHECK_EQUAL(*base, rank);
    MPI_Win_free(&win);
}

static void use_a_free_window(void)
{
    increment_under_lock(&win);
}

static void many_queued_locks_leave_room(void)
{
    enum { WINDOWS = 132 };
    MPI_Win windows[WINDOWS];
    long *bases[WINDOWS], *base = window_of_longs(1, &win);
    for (int i = 0; i < WINDOWS; i++)
        bases[i] = window_of_longs(1, &windows[i]);
    with_queued_locks(WINDOWS, windows, use_a_free_window);
    CHECK_EQUAL(*base, rank);
    for (int i = 0; i < WINDOWS; i++) {
        CHECK_EQUAL(*bases[i], rank);
        MPI_Win_free(&windows[i]);
    }
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_MULTIPLE, CASE(requests_drive_other_messages),
                     CASE(every_status_query_makes_progress), CASE(every_wait_sends_what_is_held),
                     CASE(a_put_lands_once), CASE(flush_passes_another_threads_lock),
                     CASE(many_queued_locks_leave_room));
}

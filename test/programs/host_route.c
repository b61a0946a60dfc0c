/* Puts and gets that go by the MPI library's own RMA, and the making of its windows. */
#include "last_rank.h"

#include <pthread.h>

static void put_and_get(long count)
{
    put_longs(&count, 1, last, place(LONGS - 1), win);
    check_remote(1, last, place(LONGS - 1), count, win);
}

/* The window stays open. */
static void puts_and_gets(void)
{
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    long count = 0;
    for (double start = MPI_Wtime(); rank == 0 && goes_on(count, start); count++)
        put_and_get(count);
    wait_or_release();
    MPI_Win_unlock_all(win);
}

/* One epoch, with no barrier in which the window could get a native one. */
static void flood(int count)
{
    enum { BLOCK = 512, BLOCKS = LONGS / BLOCK };
    static long values[LONGS];
    fill_longs(values, LONGS, count);
    for (int i = 0; rank == 0 && i < count; i++)
        put_longs(values, BLOCK, last, place((long)(i % BLOCKS) * BLOCK), win);
    if (rank == 0)
        MPI_Win_flush(last, win);
}

static void windows_busy_and_idle(void)
{
    static const int counts[] = {ENOUGH, ENOUGH, 1, ENOUGH};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        open_window();
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
        flood(counts[i]);
        wait_or_release();
        MPI_Win_unlock_all(win);
        close_window();
    }
}

/* The flood begins at the ghost, and no flush comes before its end. */
static void it_comes_during_a_flood(void)
{
    open_board();
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    meet();
    for (int i = 0; rank == 0 && i < 3; i++)
        fetch_long(1, MPI_SUM, last, place(0), win);
    flood(4 * ENOUGH);
    if (rank == last)
        watch(mine + LONGS / 2, 4L * ENOUGH);
    wait_or_release();
    settle(win);
    if (rank == last)
        CHECK_ALL(mine, LONGS, 4L * ENOUGH);
    MPI_Win_unlock_all(win);
    close_window();
}

static void it_never_waits(void)
{
    open_board();
    open_window();
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    meet();
    for (long count = 0; rank == 0 && count < 20; count++) {
        put_and_get(count);
        CHECK_EQUAL(fetch_long(1, MPI_SUM, last, place(0), win), count);
    }
    meet();
    MPI_Win_unlock_all(win);
    close_window();
}

/* Only its progress thread can serve what the origin has handed to the MPI library by then. */
static void it_leaves_the_host_route(void)
{
    enum { BLOCK = LONGS / 2 };
    long *values = longs_of(BLOCK, 0);
    open_board();
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    for (long round = 1; round <= 20; round++) {
        int count = round % 4 < 2 ? 1 : BLOCK;
        for (long i = 0; rank == 0 && i < ENOUGH / 10; i++)
            check_remote(1, last, place(LONGS - 1), 0, win);
        wait_or_release();
        meet();
        fill_longs(values, count, round);
        if (rank == 0 && round % 2)
            put_longs(values, count, last, place(0), win);
        if (rank == 0 && round % 2)
            MPI_Win_flush(last, win);
        else if (rank == 0)
            check_remote(count, last, place(0), 0, win);
        meet();
        CHECK_ALL(mine, count, rank == last && round % 2 ? round : 0);
        fill_longs(mine, count, 0);
        settle(win);
    }
    MPI_Win_unlock_all(win);
    close_window();
    free(values);
}

static void add_up(void *in, void *in_out, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count; i++)
        ((long *)in_out)[i] += ((long *)in)[i];
}

static MPI_Op own_operator;
static MPI_Request reduction;
static long sum;

/* An operator of its own keeps a rank's progress thread out. */
static void pause_thread(void)
{
    sum = 1;
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, own_operator, MPI_COMM_WORLD, &reduction);
}

/* The last rank returns outside MPI, and rank 0 still counts on it. */
static void open_the_host_route(void)
{
    MPI_Op_create(add_up, 1, &own_operator);
    open_board();
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    for (long i = 0; rank == 0 && i < ENOUGH; i++)
        check_remote(1, last, place(0), 0, win);
    if (rank == 0)
        send_signal(last);
    else
        await_signal(0);
}

static void resume_and_close(void)
{
    MPI_Wait(&reduction, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, size);
    MPI_Win_unlock_all(win);
    close_window();
    MPI_Op_free(&own_operator);
}

/* A short one would go as an offer. */
static const long long_put[512] = {1};

static void it_leaves_with_its_thread_paused(void)
{
    open_the_host_route();
    if (rank == last)
        pause_thread();
    meet();
    if (rank == last) {
        watch(mine, 1);
    } else {
        put_longs(long_put, LENGTH(long_put), last, place(0), win);
        MPI_Win_flush(last, win);
        pause_thread();
    }
    resume_and_close();
}

static void stop_for_a_while(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct timespec time = {.tv_nsec = 50000000};
    CHECK_EQUAL(timer_create(CLOCK_MONOTONIC, &event, &timer), 0);
    timer_settime(timer, 0, &(struct itimerspec){time, time}, NULL);
    raise(SIGSTOP);
    timer_delete(timer);
}

/* The argument says what keeps the origin from finishing the put meanwhile. */
static void it_pauses_while_a_put_is_under_way(void)
{
    bool pauses_first = strcmp(argument, "paused") == 0, blocks = strcmp(argument, "blocked") == 0;
    MPI_Comm aside;
    MPI_Comm_dup(MPI_COMM_WORLD, &aside);
    open_the_host_route();
    if (rank == 0)
        put_longs(long_put, LENGTH(long_put), last, place(0), win);
    meet();
    if (rank == last || pauses_first)
        pause_thread();
    if (blocks)
        MPI_Allreduce(MPI_IN_PLACE, &(int){0}, 1, MPI_INT, MPI_MAX, aside);
    if (rank == 0 && !blocks && !pauses_first)
        stop_for_a_while();
    meet();
    MPI_Win_flush(last, win);
    meet();
    CHECK_EQUAL(mine[0], rank == last);
    if (rank == 0 && !pauses_first)
        pause_thread();
    resume_and_close();
    MPI_Comm_free(&aside);
}

/* The barrier would make the MPI library's window, and with it a communicator. */
static void one_rank_is_duplicating_the_world(void)
{
    MPI_Comm comm, copy;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    window_on(comm, sizeof(long), 1, &win);
    MPI_Win_lock_all(0, win);
    for (int i = 0; rank == 0 && i < 40; i++)
        check_remote(1, size - 1, 0, 0, win);
    if (rank != 0)
        MPI_Barrier(comm);
    MPI_Comm_idup(MPI_COMM_WORLD, &copy, &request);
    if (rank == 0)
        MPI_Barrier(comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    unlock_and_free(&win);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&comm);
}

static void *make_a_window(void *comm)
{
    MPI_Win made;
    if (*(MPI_Comm *)comm != MPI_COMM_NULL) {
        CHECK_EQUAL(MPI_Win_allocate(8, 1, MPI_INFO_NULL, *(MPI_Comm *)comm, &(void *){0}, &made),
                    MPI_SUCCESS);
        MPI_Win_free(&made);
    }
    return NULL;
}

/* The two windows have different first ranks, which give them the same key. */
static void two_threads_make_windows(void)
{
    MPI_Comm comms[2];
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        MPI_Comm_split(MPI_COMM_WORLD, rank == i ? MPI_UNDEFINED : 0, rank, &comms[i]);
    for (int round = 0; round < 5; round++) {
        pthread_create(&thread, NULL, make_a_window, &comms[rank % 2]);
        dawdle();
        make_a_window(&comms[!(rank % 2)]);
        pthread_join(thread, NULL);
        tally.windows += rank < 2;
    }
    for (int i = 0; i < 2; i++)
        if (rank != i)
            MPI_Comm_free(&comms[i]);
}

static void more_windows_than_get_the_host_route(void)
{
    enum { WINDOWS = 140 };
    MPI_Win windows[WINDOWS];
    for (int i = 0; i < WINDOWS; i++) {
        *window_of_longs(1, &windows[i]) = i;
        MPI_Win_lock_all(0, windows[i]);
        settle(windows[i]);
        for (int gets = 0; rank == 0 && gets < 40; gets++)
            check_remote(1, size - 1, 0, i, windows[i]);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    for (int i = 0; i < WINDOWS; i++) {
        check_remote(1, next, 0, i, windows[i]);
        MPI_Win_unlock_all(windows[i]);
        if (i % 2)
            MPI_Win_free(&windows[i]);
    }
}

int main(int argc, char **argv)
{
    return RUN_CASES(
        getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, CASE(puts_and_gets),
        CASE(windows_busy_and_idle), CASE(it_comes_during_a_flood), CASE(it_never_waits),
        CASE(it_leaves_the_host_route), CASE(it_leaves_with_its_thread_paused),
        CASE(it_pauses_while_a_put_is_under_way), CASE(one_rank_is_duplicating_the_world),
        CASE(two_threads_make_windows), CASE(more_windows_than_get_the_host_route));
}

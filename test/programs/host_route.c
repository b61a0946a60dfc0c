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

/* An operator of its own keeps its progress thread out. */
static void it_leaves_with_its_thread_paused(void)
{
    static const long one = 1;
    long sum = 1;
    MPI_Op op;
    MPI_Request request;
    MPI_Op_create(add_up, 1, &op);
    open_board();
    open_window();
    wish_for_the_host_route();
    MPI_Win_lock_all(0, win);
    for (long i = 0; rank == 0 && i < ENOUGH; i++)
        check_remote(1, last, place(0), 0, win);
    wait_or_release();
    if (rank == last)
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, MPI_COMM_WORLD, &request);
    meet();
    if (rank == last) {
        watch(mine, 1);
    } else {
        put_longs(&one, 1, last, place(0), win);
        MPI_Win_flush(last, win);
        MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_LONG, op, MPI_COMM_WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_EQUAL(sum, size);
    MPI_Win_unlock_all(win);
    close_window();
    MPI_Op_free(&op);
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
    return RUN_CASES(getenv("TEST_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                     CASE(puts_and_gets), CASE(it_never_waits), CASE(it_leaves_the_host_route),
                     CASE(it_leaves_with_its_thread_paused),
                     CASE(one_rank_is_duplicating_the_world), CASE(two_threads_make_windows),
                     CASE(more_windows_than_get_the_host_route));
}

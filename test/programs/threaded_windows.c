/* Threads make and free windows, each on its own communicator. */
#include "harness.h"
#include "workers.h"

enum { THREADS = 3 };

static MPI_Comm comms[THREADS];
static pthread_barrier_t in_callback;

static void each_on_its_own(void (*work)(int index), int windows)
{
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
    in_threads(THREADS, work);
    for (int i = 0; i < THREADS * windows; i++)
        count_window(MPI_COMM_SELF);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
}

static MPI_Win window_of(int index)
{
    MPI_Win win;
    long *base;
    CHECK_EQUAL(MPI_Win_allocate(sizeof *base, 1, MPI_INFO_NULL, comms[index], &base, &win), 0);
    return win;
}

static void churn(int index)
{
    for (long i = numeric_argument(); i > 0; i--) {
        MPI_Win win = window_of(index);
        CHECK_EQUAL(MPI_Win_free(&win), MPI_SUCCESS);
    }
}

static void at_full_speed(void)
{
    each_on_its_own(churn, (int)numeric_argument());
}

static int meet_and_free(MPI_Win win, int key, void *other, void *state)
{
    (void)win, (void)key, (void)state;
    pthread_barrier_wait(&in_callback);
    return MPI_Win_free(other);
}

static void free_through_a_callback(int index)
{
    int key;
    MPI_Win win = window_of(index), other = window_of(index);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, meet_and_free, &key, NULL);
    MPI_Win_set_attr(win, key, &other);
    MPI_Win_free(&win);
    MPI_Win_free_keyval(&key);
    CHECK(other == MPI_WIN_NULL);
}

static void callbacks_wait_for_each_other(void)
{
    pthread_barrier_init(&in_callback, NULL, THREADS);
    each_on_its_own(free_through_a_callback, 2);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_MULTIPLE, CASE(at_full_speed), CASE(callbacks_wait_for_each_other));
}

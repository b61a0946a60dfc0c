/* A job whose report and trace can be predicted. */
#include "harness.h"

#include <dlfcn.h>
#include <pthread.h>

static MPI_Win win;

static void begin(const char *name)
{
    ((void (*)(const char *))dlsym(RTLD_DEFAULT, "wraith_region_begin"))(name);
}

static void end(void)
{
    ((void (*)(void))dlsym(RTLD_DEFAULT, "wraith_region_end"))();
}

/* Rank r puts r + 1 longs in the first window, and gets 4 from the second, which it never frees. */
static void two_windows(void)
{
    long values[MAX_RANKS] = {0};
    MPI_Win other;
    window_of_longs(MAX_RANKS, &win);
    window_of_longs(MAX_RANKS, &other);
    MPI_Win_set_name(win, argument);
    MPI_Win_set_name(other, "left open");
    MPI_Win_fence(0, win);
    put_longs(values, rank + 1, next, 0, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, other);
    get_longs(values, 4, next, 0, other);
    MPI_Win_unlock(next, other);
    MPI_Win_free(&win);
}

static void many_windows(void)
{
    for (long i = 0; i < numeric_argument(); i++) {
        window_of_longs(1, &win);
        MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
        put_longs(&i, 1, next, 0, win);
        unlock_and_free(&win);
    }
}

static void *mark_in_thread(void *unused)
{
    begin("in a thread");
    end();
    return unused;
}

static void regions(void)
{
    char name[] = "outer";
    pthread_t thread;
    window_of_longs(1, &win);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    end();
    begin(name);
    name[0] = 'X';
    begin(argument);
    CHECK_EQUAL(fetch_long(1, MPI_SUM, next, 0, win), 0);
    end();
    pthread_create(&thread, NULL, mark_in_thread, NULL);
    pthread_join(thread, NULL);
    end();
    for (int depth = 0; depth < 70; depth++)
        begin("left open");
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_MULTIPLE, CASE(two_windows), CASE(many_windows), CASE(regions));
}

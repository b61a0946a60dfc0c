#include "win/handle.h"

#include "job/job.h"
#include "job/native.h"
#include "util/base.h"
#include "util/global_lock.h"

#include <pthread.h>

/* The holder may be in a callback that waits for us. */
#define LONGEST_WAIT (100 * MILLISECOND)

/* MPICH 5 takes a window out of its table of windows with no lock. A callback may free another. */
static pthread_mutex_t table_mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static bool lock_table(void)
{
    if (native.is_open_mpi || !global_lock_needed)
        return false;
    struct timespec end = clock_timespec(clock_read(CLOCK_REALTIME) + LONGEST_WAIT);
    return pthread_mutex_timedlock(&table_mutex, &end) == 0;
}

/* The MPI library gets no memory, which it would register with the network for nothing. */
int handle_make(int unit, MPI_Info info, MPI_Win *handle)
{
    /* Threads may not overlap collectives on one communicator. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    void *nothing;
    bool is_locked = lock_table();
    pthread_mutex_lock(&one_at_a_time);
    int error = PMPI_Win_allocate(0, unit, info, job.alone, &nothing, handle);
    pthread_mutex_unlock(&one_at_a_time);
    if (is_locked)
        pthread_mutex_unlock(&table_mutex);
    return error;
}

int handle_free(MPI_Win *handle)
{
    bool is_locked = lock_table();
    int error = PMPI_Win_free(handle);
    if (is_locked)
        pthread_mutex_unlock(&table_mutex);
    return error;
}

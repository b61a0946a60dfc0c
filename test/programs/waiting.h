/* Ways for a rank to wait for others. */
#ifndef WAITING_H
#define WAITING_H

#include "data.h"

#include <sched.h>

/* Jobs here have more processes than cores, so a loop that waits lets the others run. */
static inline void relax(int attempt)
{
    if (attempt > 200)
        usleep(20);
    else if (attempt > 20)
        sched_yield();
}

/* MPI_Barrier spins, which on a crowded machine costs a scheduler slice each time. */
static inline void barrier_on(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    for (int attempt = 0, done = 0; !done; attempt++) {
        relax(attempt);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static inline void barrier(void)
{
    barrier_on(MPI_COMM_WORLD);
}

/* Waits, without calling MPI, until another rank's operations bring our word up to `value`. */
static inline void watch(const long *word, long value)
{
    for (int attempt = 0; __atomic_load_n(word, __ATOMIC_ACQUIRE) < value; attempt++)
        relax(attempt);
}

/* Gives a library that would wrongly go ahead the time to do so. No right one needs it. */
static inline void dawdle(void)
{
    usleep(10000);
}

/* With real statuses: GCC 12 takes MPICH's MPI_STATUSES_IGNORE for an array that is too small. */
static inline void wait_all(int count, MPI_Request requests[])
{
    MPI_Status *statuses = allocate(count * sizeof *statuses);
    CHECK_EQUAL(MPI_Waitall(count, requests, statuses), MPI_SUCCESS);
    free(statuses);
}

static inline void send_signal(int to)
{
    MPI_Send(NULL, 0, MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static inline void await_signal(int from)
{
    MPI_Recv(NULL, 0, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

#endif

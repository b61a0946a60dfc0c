/* A server's unfinished sends and receives, at most one for each task, and their buffers. */
#ifndef GHOST_TRAFFIC_H
#define GHOST_TRAFFIC_H

#include "wire/staging.h"

#include <mpi.h>
#include <stdbool.h>

struct task;

/* Start it zeroed. */
struct traffic {
    MPI_Request *requests;
    struct task **tasks;
    int count, capacity;
    /* Sized apart from the above, which may grow while these are being read. */
    int *indices;
    MPI_Status *statuses;
    int result_capacity;
    struct staging staging;
};

/* Returns the place for the request of an operation that the caller starts at once. */
MPI_Request *traffic_add(struct traffic *traffic, struct task *task);

/* Polls the MPI library, and calls `done` for each operation that has ended. `done` may add more.
 * Returns whether any had. */
bool traffic_advance(struct traffic *traffic,
                     void (*done)(void *context, struct task *task, const MPI_Status *status),
                     void *context);

#endif

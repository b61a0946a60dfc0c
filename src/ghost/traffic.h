/* A ghost's unfinished sends and receives, at most one for each task. */
#ifndef GHOST_TRAFFIC_H
#define GHOST_TRAFFIC_H

#include "ghost/task.h"

/* Returns the place for the request of an operation that the caller starts at once. */
MPI_Request *traffic_add(struct task *task);

/* Drives the host MPI, and calls `done` for each operation that has ended. `done` may add more.
 * Returns whether any had. */
bool traffic_advance(void (*done)(struct task *task, const MPI_Status *status));

int traffic_count(void);

/* Returns the stages of their tasks, as a set of bits. */
unsigned traffic_stages(void);

#endif

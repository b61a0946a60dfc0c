/* A rank's look at its own counters. The functions return MPI error classes, and their callers hold
 * the global lock, which is dropped while they wait. */
#ifndef REDIRECT_COUNTER_WAIT_H
#define REDIRECT_COUNTER_WAIT_H

#include "win/window.h"

struct thresholds {
    int count;
    const int *counters;
    const MPI_Count *at_least;
};

/* Sets `index` to the first that has been reached, or to MPI_UNDEFINED. With `waiting`, that is
 * only if there are none. */
int counter_find(struct window *window, struct thresholds thresholds, bool waiting, int *index);

int counter_read(struct window *window, int counter, MPI_Count *value);
int counter_reset(struct window *window, int counter);

#endif

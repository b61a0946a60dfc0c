/* The progress thread, which advances what a rank has started while the rank is outside MPI. */
#ifndef THREAD_THREAD_H
#define THREAD_THREAD_H

#include "stats/stats.h"

/* In a rank, at the end of start-up. With another state than THREAD_ON, that is only reported. */
void thread_start(enum thread_state state);

/* Before the MPI library ends. Does nothing if there is no thread. */
void thread_stop(void);

#endif

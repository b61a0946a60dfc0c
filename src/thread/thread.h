/* The progress thread, which advances what a rank has started while the rank is outside MPI. */
#ifndef THREAD_THREAD_H
#define THREAD_THREAD_H

#include "stats/stats.h"

#include <stdatomic.h>

/* In a rank, at the end of start-up. With another state than THREAD_ON, that is only reported. */
void thread_start(enum thread_state state);

/* What the node's other processes may wake the thread for. */
struct thread_errand {
    atomic_int *alarm;
    void *state;
    /* Needs no lock. Returns whether one of them wants the MPI library polled. */
    bool (*run)(void *state);
};

/* Once. It must last until the thread stops. */
void thread_take_errand(const struct thread_errand *errand);

/* Before the MPI library ends. Does nothing if there is no thread. */
void thread_stop(void);

#endif

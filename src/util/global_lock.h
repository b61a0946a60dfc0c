/* The one lock over the library's state, taken only under MPI_THREAD_MULTIPLE.
 *
 * An entry point takes it. Whatever waits, copies much or calls back into the program drops it
 * meanwhile, so no thread holds it across a blocking call. */
#ifndef UTIL_GLOBAL_LOCK_H
#define UTIL_GLOBAL_LOCK_H

#include <pthread.h>
#include <stdbool.h>

extern bool guard_needed;
extern pthread_mutex_t guard_mutex;

static inline void guard_enter(void)
{
    if (guard_needed)
        pthread_mutex_lock(&guard_mutex);
}

static inline void guard_leave(void)
{
    if (guard_needed)
        pthread_mutex_unlock(&guard_mutex);
}

static inline int guard_leave_with(int result)
{
    guard_leave();
    return result;
}

/* Evaluates a call that gives an int under the guard. */
#define GUARDED(call) (guard_enter(), guard_leave_with(call))

#endif

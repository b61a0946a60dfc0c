/* The one lock over the library's state, taken only under MPI_THREAD_MULTIPLE.
 *
 * An entry point takes it. Whatever waits, copies much or calls back into the program drops it
 * meanwhile, so no thread holds it across a blocking call. */
#ifndef UTIL_GLOBAL_LOCK_H
#define UTIL_GLOBAL_LOCK_H

#include <pthread.h>
#include <stdbool.h>

extern bool global_lock_needed;
extern pthread_mutex_t global_mutex;

static inline void global_lock(void)
{
    if (global_lock_needed)
        pthread_mutex_lock(&global_mutex);
}

static inline void global_unlock(void)
{
    if (global_lock_needed)
        pthread_mutex_unlock(&global_mutex);
}

static inline int global_pass(int result, void (*then)(void))
{
    then();
    return result;
}

/* These evaluate a call that gives an int: with the lock taken for it, and with it dropped. */
#define LOCKED(call) (global_lock(), global_pass(call, global_unlock))
#define UNLOCKED(call) (global_unlock(), global_pass(call, global_lock))

#endif

/* Sleeping on a word that another thread of this process changes. */
#ifndef UTIL_FUTEX_H
#define UTIL_FUTEX_H

#include "util/base.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOR_EVER INT64_MAX

/* Returns at once unless the word holds `value`, and may return early. */
static inline void futex_wait(atomic_int *word, int value, int64_t timeout)
{
    struct timespec limit = clock_timespec(timeout);
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, timeout == FOR_EVER ? NULL : &limit);
}

static inline void futex_wake_all(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

/* The same for a word that processes share. The wait has an end. */
static inline void futex_wait_shared(atomic_int *word, int value, int64_t time)
{
    struct timespec timeout = clock_timespec(time);
    syscall(SYS_futex, word, FUTEX_WAIT, value, &timeout, NULL, 0);
}

static inline void futex_wake_shared(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}

#endif

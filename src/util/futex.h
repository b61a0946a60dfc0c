/* Sleeping on a word that another thread changes, of this process or another. */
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
    syscall(SYS_futex, word, FUTEX_WAIT, value, timeout == FOR_EVER ? NULL : &limit);
}

static inline void futex_wake_all(atomic_int *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

#endif

/* The counters that counted writes raise: an array in each rank's arena. Callers hold the global
 * lock. */
#ifndef TARGET_COUNTERS_H
#define TARGET_COUNTERS_H

#include "target/control.h"

#include <wraith.h>

enum { NO_COUNTER = WRAITH_NO_COUNTER };

static inline int64_t counters_size(int count)
{
    return count * (int64_t)sizeof(int64_t);
}

/* Returns our mapping of the counters that `control`, in the arena of `process`, names. */
_Atomic int64_t *counters_reach(int process, const struct control *control);

/* Whoever sees the new value also sees the caller's earlier stores. */
static inline void counter_raise(_Atomic int64_t *counters, int counter)
{
    atomic_fetch_add(&counters[counter], 1);
}

/* Raises a counter of a rank on this node, if it has that one. */
void counter_raise_at(int process, const struct control *control, int counter);

#endif

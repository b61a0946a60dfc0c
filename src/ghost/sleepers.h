/* Tells a node's ranks whether its ghosts are asleep. While they are, a waiting rank that shares
 * their cores need not give way. */
#ifndef GHOST_SLEEPERS_H
#define GHOST_SLEEPERS_H

#include "job/progress.h"

#include <stdatomic.h>

struct sleepers {
    struct progress_source source;
    int count;
    _Atomic int64_t **asleep; /* NULL for one that we cannot see */
};

/* Returns the flag in a ghost's arena, or NULL. The callers of all hold the global lock. */
_Atomic int64_t *sleepers_find_flag(int ghost);

/* In a rank. */
void sleepers_start(struct sleepers *sleepers);
void sleepers_stop(struct sleepers *sleepers);

#endif

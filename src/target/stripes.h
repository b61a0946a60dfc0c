/* The locks that make accumulates atomic. A rank has one set for all its windows, which may
 * overlap.
 *
 * An element is guarded by the stripe of the granule in which it starts. Granules are counted from
 * address 0, and every mapping of a byte has the same stripe. */
#ifndef TARGET_STRIPES_H
#define TARGET_STRIPES_H

#include "memory/view.h"
#include "target/latch.h"

enum { STRIPES = 64, GRANULE = 32 * 1024 };

_Static_assert(ARENA_ALIGNMENT % (STRIPES * GRANULE) == 0, "all views agree on a byte's stripe");

static inline int stripe_at(int64_t position)
{
    return (int)((uint64_t)position / GRANULE % STRIPES);
}

/* Returns how many bytes of its granule lie at or after `position`. */
static inline int64_t stripe_room(int64_t position)
{
    return GRANULE - (int64_t)((uint64_t)position % GRANULE);
}

/* Sets the offset of this rank's stripes in its arena. Returns an MPI error class. The caller holds
 * the global lock. */
int stripes_locate(int64_t *offset);

#endif

/* Lets equal layouts share one store. Open MPI gives out a new copy of a datatype for each use of
 * it in another, so its handles do not tell that they are the same. Callers hold the global lock.
 */
#ifndef DATATYPE_LAYOUT_POOL_H
#define DATATYPE_LAYOUT_POOL_H

#include "datatype/layout.h"
#include "util/map.h"

/* Start it zeroed. */
struct layout_pool {
    struct map layouts; /* by the hash of their stores */
};

/* Exchanges the layout's store for an equal one of the pool's, or else adds it to the pool. */
void layout_pool_share(struct layout_pool *pool, struct layout *layout);

void layout_pool_release(struct layout_pool *pool);

#endif

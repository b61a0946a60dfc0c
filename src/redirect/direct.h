/* The direct route, for a target on this node. The functions return MPI error classes, and their
 * callers hold the global lock. */
#ifndef REDIRECT_DIRECT_H
#define REDIRECT_DIRECT_H

#include "redirect/transfer.h"

/* Sets `region` to the target's, once it has checked that the memory is there. */
int direct_aim(struct window *window, const struct transfer *transfer, struct region *region);

/* Drops the global lock meanwhile. Sets `route` if the target has applied it all. */
int direct_apply(struct window *window, const struct transfer *transfer, enum route *route);

#endif

/* The host route: one dynamic window of the host's over all processes, to which each ghost attaches
 * its mappings of the windows that origins ask for. */
#ifndef WIN_GATEWAY_H
#define WIN_GATEWAY_H

#include "win/region.h"

#include <mpi.h>

extern struct gateway {
    bool is_open;
    bool needs_ghosts; /* the host moves data only while the ghost is awake */
    MPI_Win window;    /* the ranks have locked all of it */
} gateway;

/* Both are collective over all processes. Starting probes the network, as the settings say. */
void gateway_start(void);
void gateway_stop(void);

/* In a ghost: returns the address of the region's memory in the window, or 0 if it has none. */
int64_t gateway_expose(const struct region *region);
void gateway_conceal(const struct region *region);

#endif

/* A ghost's life: it runs a server, and sleeps when that has nothing to do. */
#ifndef GHOST_GHOST_H
#define GHOST_GHOST_H

#include <stdint.h>

/* Serves until it is told to stop. `linger` is from idle_promised_linger. */
void ghost_run(int64_t linger);

/* In one rank of each node, when no rank has anything under way: stops its ghosts. */
void ghost_stop_node(void);

#endif

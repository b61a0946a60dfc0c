/* A ghost's life. */
#ifndef GHOST_SERVER_H
#define GHOST_SERVER_H

#include <stdbool.h>
#include <stdint.h>

/* Returns how long a ghost polls after its last work before it sleeps. */
int64_t server_linger(bool has_own_core);

/* Serves until it is told to stop. */
void server_run(int64_t linger);

/* In one rank, when no rank has anything under way: stops all ghosts. */
void server_stop_all(void);

#endif

/* A ghost's life. */
#ifndef GHOST_SERVER_H
#define GHOST_SERVER_H

/* Serves until it is told to stop. */
void server_run(void);

/* In one rank of each node, when no rank has anything under way: stops its ghosts. */
void server_stop_node(void);

#endif

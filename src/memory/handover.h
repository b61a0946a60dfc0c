/* Passes the arenas' descriptors round a node whose processes cannot open one another's
 * /proc/PID/fd, as when each has a user namespace of its own. */
#ifndef MEMORY_HANDOVER_H
#define MEMORY_HANDOVER_H

/* Collective over all processes, each of which has an arena. */
void handover_exchange(void);

/* Returns the descriptor that we have been handed for the arena of `process`, or -1. */
int handover_file(int process);

#endif

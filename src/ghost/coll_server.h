/* The rounds of collectives in a ghost, and the parcels that it exchanges with others for them. */
#ifndef GHOST_COLL_SERVER_H
#define GHOST_COLL_SERVER_H

#include "ghost/task.h"

/* Takes over a message that convenes a round or brings a parcel. */
void relay_admit(struct task *task);

/* Takes over a task whose parcel has come in. */
void relay_take_parcel(struct task *task);

/* Runs one stage of a round. Returns false if none could be. */
bool relay_step(void);

/* Returns whether a round waits for other nodes. */
bool relay_is_waiting(void);

#endif

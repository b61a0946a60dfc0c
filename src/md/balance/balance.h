/* The load balancer. It moves computes between ranks by their measured time; patches stay. */
#ifndef MD_BALANCE_BALANCE_H
#define MD_BALANCE_BALANCE_H

#include "md/patch/state.h"

/* For a new grid, whose first balancing comes soon. */
void balance_restart(struct engine *engine);

/* Forgets the times so far. */
void balance_begin_measuring(struct engine *engine);

/* Collective, at each migration. Returns true if layout.owners changed. */
bool balance_if_due(struct engine *engine);

#endif

/* What an origin has under way to each ghost, and which of a node's ghosts it uses. Callers hold
 * the guard. */
#ifndef REDIRECT_CREDITS_H
#define REDIRECT_CREDITS_H

#include "wire/protocol.h"

/* Each lane has an allowance of its own, so that none can fill another's. */
enum lane { LANE_SHORT, LANE_BULK, LANE_URGENT_SHORT, LANE_URGENT_BULK, LANE_CONTROL, LANES };

/* The sum of the lanes' allowances. */
enum { FLIGHTS = 512, CONTROL_FLIGHTS = 128 };

static inline enum lane lane_of(bool urgent, bool bulk)
{
    return urgent ? (bulk ? LANE_URGENT_BULK : LANE_URGENT_SHORT) : (bulk ? LANE_BULK : LANE_SHORT);
}

void link_start(void);
void link_stop(void);

/* Returns the ghost for an operation on `process`. It stays the same while anything is under way to
 * that node, which keeps operations in order. */
int link_choose(int process);

/* Keeps the choice on the ghost's node as it is, or with -1 ends that. */
void link_pin(int ghost, int change);

/* Returns whether one more message may go. `staged` tells whether it may need a staging buffer. */
bool link_has_room(int ghost, enum lane lane, bool staged);

int link_flying(int ghost, enum lane lane);

/* Returns whether half of the allowance is used. */
bool link_is_busy(int ghost, enum lane lane);

/* Counts a message, or with -1 its answer. It also pins. */
void link_count(int ghost, enum lane lane, int change);

/* Returns whether this message should ask the ghost for its load. */
bool link_wants_load(int ghost);
void link_note_load(int ghost, enum load load);

#endif

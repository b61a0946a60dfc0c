/* Wakes a sleeping ghost with a datagram.
 *
 * A ring carries no data and may be lost: a ghost also wakes on a timer, and an origin that is
 * kept waiting rings again. */
#ifndef JOB_DOORBELL_H
#define JOB_DOORBELL_H

#include "job/bell.h"

#include <stdbool.h>
#include <stdint.h>

#define DOORBELL_LONGEST_SLEEP BELL_LONGEST_WAIT

/* Collective over all processes. `linger` is how long this process, if a ghost, is sure to stay
 * awake after its last work. A job on one node opens no socket. */
void doorbell_start(int64_t linger);
void doorbell_stop(void);

void doorbell_ring(int ghost);

/* Sends the bytes to each ghost of this node, and rings it. */
void doorbell_tell_node(const void *message, int size, int tag);

/* After a message: rings unless the ghost is awake. Returns false if it put the ring off, which the
 * caller then owes before it waits. */
bool doorbell_announce(int ghost, int64_t now);

/* The same, but never puts it off. */
void doorbell_wake(int ghost);

/* Returns whether the ghost polls for a while after its last work. */
bool doorbell_lingers(int ghost);

/* Notes that the ghost answered at `now` or later. */
void doorbell_heard_from(int ghost, int64_t now);

/* In a ghost: returns whether it can be rung. */
bool doorbell_works(void);

/* In a ghost: sleeps until a ring or for `timeout`. Returns whether it was rung. */
bool doorbell_sleep(int64_t timeout);

#endif

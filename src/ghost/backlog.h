/* Decides when each operation or batch gets its turn in a ghost.
 *
 * A short one is served on arrival, unless it touches the same memory as an earlier one of its
 * origin's. Those and the bulky ones wait in a queue for each origin, and the origins take turns,
 * one step each. Urgent ones have queues of their own, which go first. */
#ifndef GHOST_BACKLOG_H
#define GHOST_BACKLOG_H

#include "ghost/task.h"

void backlog_admit(struct task *task);

/* Starts or applies one queued task. Returns false if none could be. */
bool backlog_step(void);

/* Returns whether anything is queued for an origin other than this one. */
bool backlog_has_others(int origin);

/* Frees a task whose answer has left. */
void backlog_retire(struct task *task);

#endif

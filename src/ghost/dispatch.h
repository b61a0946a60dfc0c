/* Takes each message to the part of the ghost that serves it. */
#ifndef GHOST_DISPATCH_H
#define GHOST_DISPATCH_H

#include "ghost/task.h"

/* Copies the `size` bytes that came from `origin`, and ends the job if they are corrupt. Returns
 * false if they say to stop. */
bool dispatch_admit(struct message *message, int size, int origin);

/* For a task whose send or receive has ended. */
void dispatch_move_on(struct task *task);

#endif

/* Receives a ghost's messages, and hands each sender's on in the order in which they were sent. */
#ifndef GHOST_INBOX_H
#define GHOST_INBOX_H

#include "ghost/task.h"

/* Before each pass. Returns whether a receive is posted for the next message. */
bool inbox_listen(void);

/* For a task that was TASK_ARRIVING. Returns how many messages it has handed on. */
int inbox_take(struct task *task, const MPI_Status *status);

/* After a pass that did nothing. Returns whether it has found a message after all. */
bool inbox_note_idleness(void);

/* Returns whether the message to stop has come. */
bool inbox_is_closed(void);

#endif

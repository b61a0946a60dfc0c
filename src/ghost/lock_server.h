/* Takes and releases window locks for origins on other nodes. */
#ifndef GHOST_LOCK_SERVER_H
#define GHOST_LOCK_SERVER_H

#include "ghost/task.h"

/* Answers the task, now or once its lock is free. */
void porter_admit(struct task *task);

/* Answers those whose turn has come. Returns whether any had. */
bool porter_step(void);

#endif

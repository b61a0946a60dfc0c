/* Takes and releases window locks for origins on other nodes. */
#ifndef GHOST_LOCK_SERVER_H
#define GHOST_LOCK_SERVER_H

#include "ghost/task.h"

/* Start it zeroed. */
struct lock_server {
    struct task *waiters;
};

/* Answers the task, now or once its lock is free. */
void lock_server_admit(struct lock_server *server, struct task *task);

/* Answers those whose turn has come. Returns whether any had. */
bool lock_server_step(struct lock_server *server);

#endif

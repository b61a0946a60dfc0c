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

/* The rest need no queue. This serves a try or an unlock. */
void lock_server_answer(struct task *task);

/* Takes the lock that a task asks for if that needs no wait, and does not answer. */
bool lock_server_try(struct task *task);
void lock_server_undo_try(struct task *task);

void lock_server_release(struct control *control, enum lock_mode mode);

#endif

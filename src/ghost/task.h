/* One message in a ghost, from its arrival until its answer has left. */
#ifndef GHOST_TASK_H
#define GHOST_TASK_H

#include "win/protocol.h"

enum task_stage { TASK_ARRIVING, TASK_QUEUED, TASK_RECEIVING, TASK_READY, TASK_ANSWERING };

struct task {
    struct task *next; /* in whichever queue it waits */
    enum task_stage stage;
    int origin;
    int error;
    bool in_place;          /* the host moves its data straight to or from the window */
    bool counted;           /* against its origin's share of the ghost */
    char *payload, *answer; /* staging buffers, or NULL */
    uint64_t ticket;
    int64_t arrival, service; /* when each began, if there is a trace */
    struct region region;
    struct layout layout;
    struct message message;
    _Alignas(16) char short_answer[MESSAGE_SIZE];
};

struct task *task_new(void);
void task_free(struct task *task);

/* Finds and checks the memory that a new message names. Sets `error`. */
void task_resolve(struct task *task);

/* Returns whether the task needs more than its own two buffers. */
bool task_is_bulky(const struct task *task);

/* Takes the task from QUEUED to RECEIVING, or to READY if no payload is to come. */
void task_start(struct task *task);

/* Applies a task that is READY, and answers it. */
void task_finish(struct task *task);

/* Answers a task that fetches nothing. */
void task_acknowledge(struct task *task, bool granted);

#endif

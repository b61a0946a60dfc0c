/* Decides when each operation or batch gets its turn in a ghost.
 *
 * A short one is served on arrival, unless it touches the same memory as an earlier one of its
 * origin's. Those and the bulky ones wait in a queue for each origin, and the origins take turns,
 * one step each. Urgent ones have queues of their own, which go first. */
#ifndef GHOST_BACKLOG_H
#define GHOST_BACKLOG_H

#include "ghost/task.h"

/* One origin's tasks of one priority. */
struct client {
    struct task *first, *last; /* not yet applied, in order of arrival */
    struct task *unstarted;    /* the first of them that is not */
    struct task *reading;      /* gets whose answers are still leaving from the window itself */
    int started;
    struct client *next_in_turn;
};

/* Start it zeroed. */
struct backlog {
    struct priority {
        struct client *clients;                /* by process */
        struct client *first_turn, *last_turn; /* those with a queue */
        int turns, started;
    } normal, urgent;
    int urgent_in_a_row;
};

void backlog_admit(struct backlog *backlog, struct task *task);

/* Starts or applies one queued task. Returns false if none could be. */
bool backlog_step(struct backlog *backlog);

/* Returns whether anything is queued for an origin other than this one. */
bool backlog_has_others(struct backlog *backlog, int origin);

/* Frees a task whose answer has left. */
void backlog_retire(struct backlog *backlog, struct task *task);

#endif

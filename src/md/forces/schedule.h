/* The tasks of a step and the local patches that each needs. They change only at a migration. */
#ifndef MD_FORCES_SCHEDULE_H
#define MD_FORCES_SCHEDULE_H

#include "md/patch/state.h"

/* A block of bonded terms, or a compute. */
struct task {
    enum task_kind kind;
    int index;
    int patch_count;
    const int *patches;
    bool pooled;     /* it is in a pool, and enters no other queue */
    int proxy_count; /* a task with proxies is urgent, as their homes wait for its forces */
    int missing;     /* during a step: proxies whose positions have not come */
};

/* What a local patch takes part in. */
struct patch_tasks {
    int task_counts[TASK_KINDS];
    int first_dependent, dependent_count; /* a proxy's tasks, in schedule.dependents */
    int unfinished;                       /* during a step: tasks, and other things it waits for */
};

/* Indices of tasks or local patches. Each enters at most once in a step. */
struct queue {
    int *items;
    int head, tail;
};

/* The computes that this rank or one peer may run, whichever gets to them first. Each has them in
 * the other's reverse order and its homes' in front, so that the two meet wherever their speeds say
 * and few computes need a pair list on both. */
struct pool {
    int peer;
    struct queue tasks;
    int local_count; /* the first so many need no proxy */
};

struct schedule {
    int task_count;
    struct task *tasks;
    int *dependents;
    struct patch_tasks *patch_tasks;
    int shared_home_count, proxy_count; /* those that have a channel */

    /* The local queues are filled once, with the tasks of homes that have proxies first. */
    struct queue urgent[TASK_KINDS], local[TASK_KINDS];
    struct pool *pools;
    int pool_count;
    struct queue finished_proxies, finished_homes;
    struct arrival *awaited;
    struct channel **outbox;
};

/* Tells the kernels and the bonded terms of the local patches' new atoms, and lists the tasks. */
void schedule_rebuild(struct engine *engine);
void schedule_destroy(struct schedule *schedule);

#endif

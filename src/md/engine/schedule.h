/* The tasks of a step and the views that each needs. They change only at a migration. */
#ifndef MD_ENGINE_SCHEDULE_H
#define MD_ENGINE_SCHEDULE_H

#include "state.h"

/* A block of bonded terms, or a compute. */
struct task {
    enum task_kind kind;
    int index;
    int view_count;
    const int *views;
    int proxy_count; /* a task with proxies is urgent, as their homes wait for its forces */
    int missing;     /* during a step: proxies whose positions have not come */
};

/* What a view takes part in. */
struct duties {
    int task_counts[TASK_KINDS];
    int first_dependent, dependent_count; /* a proxy's tasks, in schedule.dependents */
    int unfinished;                       /* during a step: tasks, and other things it waits for */
};

/* Indices of tasks or views. Each enters at most once in a step. */
struct queue {
    int *items;
    int head, tail;
};

struct schedule {
    int task_count;
    struct task *tasks;
    int *dependents;
    struct duties *duties;
    int shared_home_count, proxy_count; /* those that have a channel */

    /* The local queues are filled once, with the tasks of homes that have proxies first. */
    struct queue urgent[TASK_KINDS], local[TASK_KINDS];
    struct queue finished_proxies, finished_homes;
    struct arrival *awaited;
    struct channel **outbox;
    double (*gpu_offsets)[3];
    int *gpu_computes, gpu_compute_count;
};

/* Tells the kernels and the bonded terms of the views' new atoms, and lists the tasks. */
void schedule_rebuild(struct engine *engine);
void schedule_destroy(struct schedule *schedule);

#endif

/* Work in several threads at once. */
#ifndef WORKERS_H
#define WORKERS_H

#include "checks.h"

#include <pthread.h>

struct worker {
    pthread_t thread;
    void (*work)(int index);
    int index;
};

static inline void *start_worker(void *pointer)
{
    struct worker *worker = pointer;
    worker->work(worker->index);
    return NULL;
}

static inline void in_threads(int count, void (*work)(int index))
{
    struct worker workers[MAX_RANKS];
    for (int i = 0; i < count; i++) {
        workers[i] = (struct worker){.work = work, .index = i};
        CHECK_EQUAL(pthread_create(&workers[i].thread, NULL, start_worker, &workers[i]), 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(workers[i].thread, NULL);
}

#endif

#include "ghost/traffic.h"

#include "util/log.h"

MPI_Request *traffic_add(struct traffic *traffic, struct task *task)
{
    if (traffic->count == traffic->capacity) {
        traffic->capacity = 2 * traffic->capacity + 64;
        traffic->requests =
            resize_or_die(traffic->requests, traffic->capacity, sizeof(MPI_Request));
        traffic->tasks = resize_or_die(traffic->tasks, traffic->capacity, sizeof(struct task *));
    }
    traffic->tasks[traffic->count] = task;
    return &traffic->requests[traffic->count++];
}

bool traffic_advance(struct traffic *traffic,
                     void (*done)(void *context, struct task *task, const MPI_Status *status),
                     void *context)
{
    if (traffic->result_capacity < traffic->capacity) {
        traffic->result_capacity = traffic->capacity;
        traffic->indices =
            resize_or_die(traffic->indices, traffic->capacity, sizeof *traffic->indices);
        traffic->statuses =
            resize_or_die(traffic->statuses, traffic->capacity, sizeof *traffic->statuses);
    }
    int ended;
    PMPI_Testsome(traffic->count, traffic->requests, &ended, traffic->indices, traffic->statuses);
    if (ended <= 0)
        return false;
    for (int i = 0; i < ended; i++) {
        struct task *task = traffic->tasks[traffic->indices[i]];
        traffic->tasks[traffic->indices[i]] = NULL;
        done(context, task, &traffic->statuses[i]);
    }
    int kept = 0;
    for (int i = 0; i < traffic->count; i++) {
        traffic->tasks[kept] = traffic->tasks[i];
        traffic->requests[kept] = traffic->requests[i];
        kept += traffic->tasks[i] != NULL;
    }
    traffic->count = kept;
    return true;
}

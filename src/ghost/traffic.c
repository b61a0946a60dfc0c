#include "ghost/traffic.h"

#include "util/log.h"

static MPI_Request *requests;
static struct task **tasks;
static int count, capacity;

/* Sized apart from the above, which may grow while these are being read. */
static int *indices;
static MPI_Status *statuses;
static int result_capacity;

MPI_Request *traffic_add(struct task *task)
{
    if (count == capacity) {
        capacity = 2 * capacity + 64;
        requests = resize_or_die(requests, capacity, sizeof(MPI_Request));
        tasks = resize_or_die(tasks, capacity, sizeof(struct task *));
    }
    tasks[count] = task;
    return &requests[count++];
}

bool traffic_advance(void (*done)(struct task *task, const MPI_Status *status))
{
    if (result_capacity < capacity) {
        result_capacity = capacity;
        indices = resize_or_die(indices, capacity, sizeof *indices);
        statuses = resize_or_die(statuses, capacity, sizeof *statuses);
    }
    int ended;
    PMPI_Testsome(count, requests, &ended, indices, statuses);
    if (ended <= 0)
        return false;
    for (int i = 0; i < ended; i++) {
        struct task *task = tasks[indices[i]];
        tasks[indices[i]] = NULL;
        done(task, &statuses[i]);
    }
    int kept = 0;
    for (int i = 0; i < count; i++) {
        tasks[kept] = tasks[i];
        requests[kept] = requests[i];
        kept += tasks[i] != NULL;
    }
    count = kept;
    return true;
}

int traffic_count(void)
{
    return count;
}

unsigned traffic_stages(void)
{
    unsigned stages = 0;
    for (int i = 0; i < count; i++)
        stages |= 1U << tasks[i]->stage;
    return stages;
}

#include "ghost/task.h"

#include "ghost/traffic.h"
#include "node/log.h"
#include "node/tally.h"
#include "node/trace.h"
#include "win/staging.h"

#include <stdlib.h>

enum { MOST_SPARES = 256 };

static struct task *spares;
static int spare_count;

struct task *task_new(void)
{
    struct task *task = spares;
    if (task) {
        spares = task->next;
        spare_count--;
    } else {
        task = resize_or_die(NULL, 1, sizeof *task);
    }
    task->next = NULL;
    task->stage = TASK_ARRIVING;
    task->in_place = task->counted = false;
    task->payload = task->answer = NULL;
    task->service = 0;
    return task;
}

void task_free(struct task *task)
{
    staging_give(task->payload);
    staging_give(task->answer);
    if (spare_count == MOST_SPARES) {
        free(task);
        return;
    }
    task->next = spares;
    spares = task;
    spare_count++;
}

void task_resolve(struct task *task)
{
    const struct header *header = &task->message.header;
    task->stage = TASK_QUEUED;
    /* The origin could do nothing about this, and may not even ask for a long time. */
    if (region_open(&task->region, header->process, header->control))
        log_fatal("a ghost cannot map a window of rank %d. Raise ulimit -v and ulimit -n.",
                  job.processes[header->process].rank);
    if (header->command != COMMAND_OPERATE)
        return;
    message_read_layout(&task->message, &task->layout);
    task->error = region_check(&task->region, &task->layout);
    task->in_place = !task->error && !header->action.atomic && !task->region.pid &&
                     layout_is_flat(&task->layout) && task_is_bulky(task);
}

bool task_is_bulky(const struct task *task)
{
    return message_has_payload(&task->message) ||
           task->message.header.bytes > (int64_t)sizeof task->short_answer;
}

static char *place_in_window(const struct task *task)
{
    return (char *)(task->region.base + task->layout.offset + task->message.header.skip);
}

void task_start(struct task *task)
{
    const struct header *header = &task->message.header;
    if (!message_has_payload(&task->message)) {
        task->stage = TASK_READY;
        return;
    }
    task->stage = TASK_RECEIVING;
    if (!task->in_place)
        task->payload = staging_take();
    PMPI_Irecv(task->in_place ? place_in_window(task) : task->payload, (int)header->bytes, MPI_BYTE,
               task->origin, header->tag, job.everyone, traffic_add(task));
}

static const char *name_of(const struct header *header)
{
    if (header->command != COMMAND_OPERATE)
        return header->command < COMMAND_UNLOCK_SHARED ? "serve lock" : "serve unlock";
    if (header->action.atomic)
        return header->action.fetches ? "serve atomic fetch" : "serve accumulate";
    return header->action.fetches ? "serve get" : "serve put";
}

static void answer(struct task *task, const void *data, int64_t bytes)
{
    const struct header *header = &task->message.header;
    int64_t start = task->service ? task->service : trace_now();
    task->stage = TASK_ANSWERING;
    PMPI_Isend(data, (int)bytes, MPI_BYTE, task->origin, header->tag, job.everyone,
               traffic_add(task));
    tally.bytes += header->bytes;
    if (start)
        trace_record((struct event){
            .name = name_of(header),
            .start = start,
            .bytes = header->bytes,
            .arrow = header->arrow,
            .queued = start - task->arrival,
            .peer = job.processes[task->origin].rank,
            .kind = EVENT_SERVICE,
        });
}

void task_acknowledge(struct task *task, bool granted)
{
    answer(task, "", granted ? 0 : 1);
}

static int apply_task(struct task *task, char *fetched)
{
    const struct header *header = &task->message.header;
    struct layout flat;
    struct cursor target, origin, result;
    layout_set_flat(&flat, 2 * header->bytes);
    cursor_start(&target, &task->layout, task->region.base);
    cursor_seek(&target, header->skip);
    cursor_start(&origin, &flat,
                 (intptr_t)(task->payload ? task->payload : message_data(&task->message)));
    cursor_start(&result, &flat, (intptr_t)fetched);
    return apply(header->action, &task->region, &target, &origin, &result, header->bytes);
}

void task_finish(struct task *task)
{
    const struct header *header = &task->message.header;
    task->service = trace_now();
    char *fetched = task->in_place ? place_in_window(task) : task->short_answer;
    if (!task->in_place && !task->error) {
        if (header->action.fetches && header->bytes > (int64_t)sizeof task->short_answer)
            fetched = task->answer = staging_take();
        task->error = apply_task(task, fetched);
    }
    staging_give(task->payload);
    task->payload = NULL;
    /* The answer tells the origin that the target's own loads will see the data. */
    atomic_thread_fence(memory_order_seq_cst);
    if (header->action.fetches)
        answer(task, fetched, task->error ? 0 : header->bytes);
    else
        task_acknowledge(task, !task->error);
}

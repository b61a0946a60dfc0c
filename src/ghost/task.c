#include "ghost/task.h"

#include "memory/view.h"
#include "stats/attendance.h"
#include "stats/stats.h"
#include "stats/trace.h"
#include "target/presence.h"
#include "util/log.h"

#include <assert.h>
#include <stdlib.h>

struct task *task_allocate(int size)
{
    size_t start = round_up(sizeof(struct task), _Alignof(struct message));
    struct task *task = resize_or_die(NULL, 1, start + larger(size, sizeof(struct header)));
    task->message = (struct message *)(void *)((char *)task + start);
    return task;
}

void task_begin(struct task *task, struct traffic *traffic, int origin)
{
    task->next = NULL;
    task->traffic = traffic;
    task->stage = TASK_QUEUED;
    task->origin = origin;
    task->error = task->served = task->culprit = 0;
    task->missed = task->in_place = task->has_share = false;
    task->payload = task->answer = task->owned = NULL;
    task->arrival = trace_now();
    task->service = task->moved = 0;
}

struct task *task_new(struct traffic *traffic, const struct message *message, int size, int origin)
{
    struct task *task = task_allocate(size);
    task_begin(task, traffic, origin);
    memcpy(task->message, message, size);
    return task;
}

void task_end(struct task *task)
{
    staging_give(&task->traffic->staging, task->payload);
    staging_give(&task->traffic->staging, task->answer);
    free(task->owned);
}

void task_free(struct task *task)
{
    task_end(task);
    free(task);
}

void task_open(struct region *region, int process, int64_t control)
{
    /* The origin could do nothing about this, and may not even ask for a long time. */
    if (region_open(region, process, control))
        log_fatal("a ghost cannot map a window of rank %d. Raise ulimit -v and ulimit -n.",
                  job.processes[process].rank);
}

/* Aims the task at one of its recipients, and returns it. */
static struct recipient aim(struct task *task, int which)
{
    const struct header *header = &task->message->header;
    struct recipient recipient = {header->process, header->operation.counter, header->control, 0};
    if (which > 0)
        recipient = message_others(task->message)[which - 1];
    task_open(&task->region, recipient.process, recipient.control);
    message_read_layout(task->message, &task->layout);
    if (header->operation.shelf)
        task->layout.list =
            shelves_list(&presence_reach(task->region.control)->shelves, header->operation.shelf);
    if (task->error)
        return recipient;
    task->error = layout_shift(&task->layout, recipient.shift);
    if (!task->error && task->layout.size > 0)
        task->error =
            region_check(&task->region, &task->layout, action_intent(header->operation.action));
    if (task->error)
        task->culprit = (uint8_t)which;
    return recipient;
}

static struct footprint footprint_of(const struct task *task)
{
    const struct operation_header *operation = &task->message->header.operation;
    if (operation->others)
        return (struct footprint){.process = EVERY_PROCESS, .writes = true};
    const struct control *control = task->region.control;
    if (task->error || !layout_is_flat(&task->layout))
        return footprint_in(control, operation->action, operation->low, operation->high);
    int64_t start = task->layout.offset + operation->skip;
    return footprint_in(control, operation->action, start, start + operation->bytes);
}

void task_resolve(struct task *task)
{
    const struct operation_header *operation = &task->message->header.operation;
    /* If one recipient is refused, none is written to. */
    for (int which = operation->others; which >= 0; which--)
        aim(task, which);
    task->in_place = !task->error && !operation->action.atomic && !operation->others &&
                     !task->region.pid && layout_is_flat(&task->layout) && task_is_bulky(task);
    task->footprint = footprint_of(task);
    task->moved = operation->bytes;
}

bool task_is_bulky(const struct task *task)
{
    const struct header *header = &task->message->header;
    return header->command == COMMAND_OPERATE &&
           (message_has_payload(task->message) || header->operation.bytes > MESSAGE_SIZE ||
            header->operation.bytes * header->operation.others > STAGED_CHUNK);
}

static char *place_in_window(const struct task *task)
{
    return (char *)(task->region.base + task->layout.offset + task->message->header.operation.skip);
}

void task_start(struct task *task)
{
    const struct header *header = &task->message->header;
    if (!message_has_payload(task->message)) {
        task->stage = TASK_READY;
        return;
    }
    task->stage = TASK_RECEIVING;
    if (!task->in_place)
        task->payload = staging_take(&task->traffic->staging);
    PMPI_Irecv(task->in_place ? place_in_window(task) : task->payload, (int)header->operation.bytes,
               MPI_BYTE, task->origin, header->tag + PAYLOAD_TAG, job.everyone,
               traffic_add(task->traffic, task));
}

static const char *name_of_action(struct action action)
{
    if (action.atomic)
        return action.fetches ? "serve atomic fetch" : "serve accumulate";
    return action.fetches ? "serve get" : "serve put";
}

static const char *name_of(struct message *message)
{
    const struct header *header = &message->header;
    struct record *first = message_records(message);
    switch (header->command) {
    case COMMAND_OPERATE:
        return name_of_action(header->operation.action);
    case COMMAND_BATCH:
        return header->batch.length && record_next(first) == message_records_end(message)
                   ? name_of_action(first->action)
                   : "serve batch";
    case COMMAND_RECALL:
        return "serve recall";
    case COMMAND_ASK:
        return "give news";
    case COMMAND_WAKE:
        return "wake target";
    case COMMAND_SHELVE:
        return "shelve list";
    case COMMAND_REVOKE:
        return "revoke leases";
    case COMMAND_COLL_START:
        return "serve collective";
    default:
        return header->command != COMMAND_UNLOCK ? "serve lock" : "serve unlock";
    }
}

void task_answer(struct task *task, const void *data, int64_t bytes)
{
    const struct header *header = &task->message->header;
    int64_t start = task->service ? task->service : trace_now();
    assert(task->stage != TASK_ANSWERING);
    task->stage = TASK_ANSWERING;
    /* The answer tells the origin that the target's own loads will see the data. */
    atomic_thread_fence(memory_order_seq_cst);
    PMPI_Isend(data, (int)bytes, MPI_BYTE, task->origin, header->tag + ANSWER_TAG, job.everyone,
               traffic_add(task->traffic, task));
    stats.bytes += task->moved;
    if (job.wants_report && header->command < COMMAND_UNLOCK)
        attendance_note_service(view_notice(header->process));
    if (start)
        trace_record((struct event){
            .name = name_of(task->message),
            .start = start,
            .bytes = task->moved,
            .flow = trace_flow(task->origin, header->flow),
            .queued = start - task->arrival,
            .peer = job.processes[task->origin].rank,
            .kind = EVENT_SERVICE,
        });
}

void task_acknowledge(struct task *task, bool granted)
{
    task_answer(task, &task->culprit, granted ? 0 : 1);
}

static char *room_for_answer(struct task *task)
{
    const struct operation_header *operation = &task->message->header.operation;
    if (task->in_place)
        return place_in_window(task);
    if (operation->bytes <= (int64_t)sizeof task->short_answer)
        return task->short_answer;
    if (operation->bytes > MESSAGE_SIZE)
        return task->answer = staging_take(&task->traffic->staging);
    return task->owned = resize_or_die(NULL, 1, operation->bytes);
}

static int apply_data(struct task *task, char *fetched)
{
    const struct operation_header *operation = &task->message->header.operation;
    const char *supplied = task->payload ? task->payload : message_data(task->message);
    if (!layout_is_flat(&task->layout) || operation->bytes > LARGEST_RECORD)
        return apply_packed(operation->action, &task->region, &task->layout, operation->skip,
                            operation->bytes, supplied, fetched);
    struct held_stripe held = {0};
    int error = apply_flat(operation->action, &task->region, task->layout.offset + operation->skip,
                           operation->bytes, supplied, fetched, &held);
    apply_release_stripe(&held);
    return error;
}

bool task_apply(struct task *task)
{
    const struct operation_header *operation = &task->message->header.operation;
    assert(task->stage == TASK_READY || !message_has_payload(task->message));
    if (task->served == 0)
        task->service = trace_now();
    struct recipient recipient = {.process = task->message->header.process,
                                  .counter = operation->counter};
    if (task->served > 0)
        recipient = aim(task, task->served);
    char *fetched = operation->action.fetches ? room_for_answer(task) : NULL;
    int error = task->error;
    if (!task->in_place && !error && operation->bytes > 0)
        error = apply_data(task, fetched);
    if (!error && recipient.counter != NO_COUNTER)
        counter_raise_at(recipient.process, task->region.control, recipient.counter);
    /* Memory that is not there shows only now, and the other recipients still get their data. */
    if (error && !task->error) {
        task->missed = true;
        task->culprit = (uint8_t)task->served;
    }
    if (task->served++ < operation->others)
        return false;
    staging_give(&task->traffic->staging, task->payload);
    task->payload = NULL;
    if (operation->action.fetches)
        task_answer(task, fetched, task->error || task->missed ? 0 : operation->bytes);
    else
        task_acknowledge(task, !task->error && !task->missed);
    return true;
}

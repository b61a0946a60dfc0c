#include "ghost/batch_apply.h"

#include "ghost/lock_server.h"
#include "stats/trace.h"
#include "util/log.h"

static int check(struct region *region, const struct record *record, struct held_stripe *held)
{
    const struct control *control = region->control;
    if (!control->dynamic && record->offset >= 0 &&
        record->offset <= control->memory.size - record->bytes)
        return MPI_SUCCESS;
    apply_release_stripe(held);
    struct layout layout;
    layout_set_flat(&layout, record->bytes);
    int error = layout_shift(&layout, record->offset);
    return error ? error : region_check(region, &layout, action_intent(record->action));
}

/* Returns the length of the answer. */
static int64_t apply_records(struct message *batch, char *answer, int64_t *moved)
{
    const struct header *header = &batch->header;
    char *fetched = answer, *refusals = answer + header->batch.fetched;
    struct recipient recipient = {header->process, NO_COUNTER, header->control, 0};
    struct region region;
    struct held_stripe held = {0};
    int64_t count = 0;
    bool any_refused = false;
    for (struct record *record = message_records(batch), *end = message_records_end(batch);
         record < end; record = record_next(record)) {
        if (record->has_recipient)
            recipient = *record_recipient(record);
        if (record->has_recipient || count == 0) {
            apply_release_stripe(&held);
            task_open(&region, recipient.process, recipient.control);
            region_guard(&region, 0, region.control->memory.size, INTENT_WRITE);
        }
        bool refused =
            record->bytes > 0 && (check(&region, record, &held) ||
                                  apply_flat(record->action, &region, record->offset, record->bytes,
                                             record_data(record), fetched, &held));
        if (!refused && recipient.counter != NO_COUNTER)
            counter_raise_at(recipient.process, region.control, recipient.counter);
        fetched += record->action.fetches ? record->bytes : 0;
        *moved += record->bytes;
        refusals[count++] = (char)refused;
        any_refused |= refused;
    }
    apply_release_stripe(&held);
    return refusals - answer + (any_refused ? count : 0);
}

static void end_epoch(struct task *task, enum ending ending)
{
    task_open(&task->region, task->message->header.process, task->message->header.control);
    struct control *control = task->region.control;
    if (ending == ENDING_ACCESS)
        control->completes++;
    else if (ending == ENDING_FENCE)
        control->fences++;
    else
        lock_server_release(control, ending == ENDING_SHARED_LOCK ? MODE_SHARED : MODE_EXCLUSIVE);
}

void batch_apply(struct task *task)
{
    task->service = trace_now();
    const struct header *header = &task->message->header;
    size_t room = header->batch.fetched + header->batch.length / sizeof(struct record);
    char *answer = room <= sizeof task->short_answer ? task->short_answer
                                                     : (task->owned = resize_or_die(NULL, 1, room));
    int64_t length = apply_records(task->message, answer, &task->moved);
    if (header->batch.ending)
        end_epoch(task, (enum ending)header->batch.ending);
    task_answer(task, answer, length);
}

bool batch_conflicts(struct message *batch, const struct footprint *footprint, bool writes_only)
{
    const struct control *control =
        region_find_control(batch->header.process, batch->header.control);
    for (struct record *record = message_records(batch), *end = message_records_end(batch);
         record < end; record = record_next(record)) {
        const struct recipient *recipient = record_recipient(record);
        if (record->has_recipient)
            control = region_find_control(recipient->process, recipient->control);
        int64_t high = smaller(record->offset, INT64_MAX - LARGEST_RECORD) + record->bytes;
        struct footprint touched = footprint_in(control, record->action, record->offset, high);
        if ((touched.writes || !writes_only) && footprints_conflict(&touched, footprint))
            return true;
    }
    return false;
}

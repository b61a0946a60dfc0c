#include "ghost/batch_apply.h"

#include "stats/trace.h"
#include "util/log.h"

static struct record *first_of(struct message *batch)
{
    return (struct record *)(void *)batch->tail;
}

static struct record *end_of(struct message *batch)
{
    return (struct record *)(void *)(batch->tail + batch->header.length);
}

static int check(struct region *region, const struct record *record, struct grip *grip)
{
    const struct control *control = region->control;
    if (!control->dynamic && record->offset >= 0 &&
        record->offset <= control->memory.size - record->bytes)
        return MPI_SUCCESS;
    apply_let_go(grip);
    struct layout layout;
    layout_set_flat(&layout, record->bytes);
    int error = layout_shift(&layout, record->offset);
    return error ? error : region_check(region, &layout);
}

void records_apply(struct task *task)
{
    struct header *header = &task->message->header;
    task->service = trace_now();
    char *answer = task->owned = resize_or_die(NULL, 1, header->bytes + MOST_RECORDS);
    char *fetched = answer, *refusals = answer + header->bytes;
    struct recipient recipient = {header->process, NO_COUNTER, header->control, 0};
    struct region region;
    struct grip grip = {0};
    int64_t count = 0, bytes = 0;
    bool any_refused = false;
    for (struct record *record = first_of(task->message), *end = end_of(task->message);
         record < end; record = record_next(record)) {
        if (record->has_recipient)
            recipient = *record_recipient(record);
        if (record->has_recipient || count == 0) {
            apply_let_go(&grip);
            task_open(&region, recipient.process, recipient.control);
        }
        bool refused =
            record->bytes > 0 && (check(&region, record, &grip) ||
                                  apply_flat(record->action, &region, record->offset, record->bytes,
                                             record_data(record), fetched, &grip));
        if (!refused && recipient.counter != NO_COUNTER)
            counter_raise_at(recipient.process, region.control, recipient.counter);
        fetched += record->action.fetches ? record->bytes : 0;
        bytes += record->bytes;
        refusals[count++] = (char)refused;
        any_refused |= refused;
    }
    apply_let_go(&grip);
    /* From here on the header serves only the report and the trace. */
    header->bytes = bytes;
    task_answer(task, answer, refusals - answer + (any_refused ? count : 0));
}

bool records_conflict(struct message *batch, const struct footprint *footprint, bool writes_only)
{
    const struct control *control =
        region_find_control(batch->header.process, batch->header.control);
    for (struct record *record = first_of(batch), *end = end_of(batch); record < end;
         record = record_next(record)) {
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

#include "redirect/batch.h"

enum { BATCHES_PER_RING = 8 };
enum { SENT_ALONE = 4, OPERATIONS_PER_LOOK = 16 };

/* A burst is over if that many operations take this long. */
#define PAUSE (200 * MICROSECOND)

#define PROMPT_FLUSH (2 * MICROSECOND)

static void launch(struct batches *batches, struct batch *batch)
{
    struct request *request = batch->request;
    batches->latest.request = NULL;
    *batch = batches->held[--batches->count];
    request_launch(batches->requests, request);
}

static struct batch *find(struct batches *batches, const struct window *window, int ghost)
{
    for (int i = batches->count - 1; i >= 0; i--)
        if (batches->held[i].ghost == ghost && batches->held[i].window == window)
            return &batches->held[i];
    return NULL;
}

void batch_send(struct batches *batches, const struct window *window, int ghost)
{
    struct batch *batch = find(batches, window, ghost);
    if (batch)
        launch(batches, batch);
}

bool batch_is_held_for_another(struct batches *batches, const struct window *window, int ghost,
                               int rank)
{
    const struct batch *batch = find(batches, window, ghost);
    return batch && batch->rank != rank;
}

int batch_count_held(const struct batches *batches, const struct window *window)
{
    int count = 0;
    for (int i = 0; i < batches->count; i++)
        count += batches->held[i].window == window && !batches->held[i].request->for_several;
    return count;
}

bool batch_send_ending(struct batches *batches, const struct window *window, int rank,
                       enum ending ending)
{
    for (struct batch *batch = batches->held; batch < batches->held + batches->count; batch++) {
        if (batch->window == window && batch->rank == rank) {
            /* After a fence others may use our window, in which a result may belong. */
            if (ending == ENDING_FENCE && batch->request->holds_buffers)
                return false;
            batch->request->message.header.batch.ending = ending;
            launch(batches, batch);
            return true;
        }
    }
    return false;
}

void batch_send_overlapping(struct batches *batches, const struct window *window, int ghost)
{
    for (int i = batches->count - 1; i >= 0; i--)
        if (batches->held[i].ghost == ghost && windows_may_overlap(batches->held[i].window, window))
            launch(batches, &batches->held[i]);
}

void batch_send_all(struct batches *batches)
{
    if (batches->count == 0)
        return;
    batches->requests->putting_off_rings = true;
    while (batches->count > 0)
        launch(batches, &batches->held[batches->count - 1]);
    batches->requests->putting_off_rings = false;
    request_pay_rings(batches->requests);
}

bool batch_note_operation(struct batches *batches)
{
    /* The clock would delay an operation that may be all that its flush waits for. */
    if (batches->streak == 0) {
        batches->streak = 1;
        batches->last_look = 0;
        return false;
    }
    if (batches->streak > SENT_ALONE && batches->streak % OPERATIONS_PER_LOOK != 0) {
        batches->streak++;
        return true;
    }
    int64_t now = clock_now();
    if (batches->last_look && now - batches->last_look > PAUSE) {
        batch_send_all(batches);
        batch_end_burst(batches);
    }
    batches->last_look = now;
    return ++batches->streak > SENT_ALONE;
}

void batch_note_flush(struct batches *batches)
{
    if (batches->streak < 2 || clock_now() - batches->last_look > PROMPT_FLUSH) {
        batch_end_burst(batches);
        return;
    }
    batches->prompt_bursts += batches->prompt_bursts < PROMPT_BURSTS;
    batches->streak = 0;
}

static bool has_room(const struct request *request, struct action action, int64_t bytes)
{
    const struct message *message = &request->message;
    int64_t most = (int64_t)(sizeof(struct record) + sizeof(struct recipient) + sizeof(int64_t)) +
                   action_supply(action, bytes);
    return message->header.batch.length + most <= (int64_t)sizeof message->short_tail &&
           message->header.batch.fetched + bytes <= MESSAGE_SIZE;
}

static struct batch *begin(struct batches *batches, struct window *window, int ghost, int rank)
{
    enum lane lane = lane_of(window->hints.urgent, false);
    if (!request_has_room(batches->requests, ghost, lane, false))
        return NULL;
    if (batches->count == MOST_HELD)
        launch(batches, &batches->held[0]);
    struct request *request =
        request_take(batches->requests, window, rank, ghost, lane, COMMAND_BATCH);
    request->batch_results = request->results_room = batch_results_renew(request->results_room);
    batches->held[batches->count++] = (struct batch){window, ghost, rank, NO_COUNTER, request};
    return &batches->held[batches->count - 1];
}

static void finish_record(struct batches *batches, struct request *request, struct record *record,
                          const void *data, int rank)
{
    int64_t supply = action_supply(record->action, record->bytes);
    if (supply == sizeof(int64_t))
        memcpy(record_data(record), data, sizeof(int64_t));
    else if (supply > 0)
        memcpy(record_data(record), data, supply);
    request->message.header.batch.length =
        (uint16_t)((char *)record_next(record) - request->message.short_tail);
    request->window->combined_bytes += record->action.atomic ? 0 : record->bytes;
    request->batch_results->ranks[request->batch_results->count++] = rank;
    request->operations++;
    request->bytes += record->bytes;
    batches->grown = true;
}

static void write_record(struct batches *batches, struct batch *batch,
                         const struct transfer *transfer)
{
    struct record *record = message_records_end(&batch->request->message);
    bool readdressed = transfer->rank != batch->rank || transfer->counter != batch->counter;
    *record = (struct record){transfer->action, (uint16_t)transfer->bytes, readdressed,
                              transfer->target.offset};
    if (readdressed) {
        *record_recipient(record) =
            (struct recipient){window_process(batch->window, transfer->rank), transfer->counter,
                               window_control(batch->window, transfer->rank), 0};
        batch->rank = transfer->rank;
        batch->counter = transfer->counter;
        batch->request->for_several |= transfer->rank != batch->request->rank;
    }
    finish_record(batches, batch->request, record, transfer_origin(transfer), transfer->rank);
    if (transfer->counted)
        batch->request->message.header.counted = true;
}

bool batch_add(struct batches *batches, struct window *window, int ghost,
               const struct transfer *transfer, struct grequest *grequest)
{
    struct batch *batch = find(batches, window, ghost);
    if (batch && !has_room(batch->request, transfer->action, transfer->bytes)) {
        batches->requests->putting_off_rings =
            credits_used(&batches->requests->credits, ghost, batch->request->lane) %
                BATCHES_PER_RING !=
            0;
        launch(batches, batch);
        batches->requests->putting_off_rings = false;
        batch = NULL;
    }
    if (!batch)
        batch = begin(batches, window, ghost, transfer->rank);
    if (!batch)
        return false;
    write_record(batches, batch, transfer);
    struct request *request = batch->request;
    struct batch_results *batch_results = request->batch_results;
    if (transfer->action.fetches) {
        batch_results->fetches[batch_results->fetch_count++] = (struct fetch){
            transfer_result(transfer), grequest, batch_results->count - 1, (int)transfer->bytes};
        request->message.header.batch.fetched += transfer->bytes;
        request->holds_buffers = true;
        if (grequest)
            grequest_extend(grequest);
    }
    batches->latest.request = transfer->action.fetches || transfer->counted ? NULL : request;
    batches->latest.record = (struct record){transfer->action, (uint16_t)transfer->bytes, false, 0};
    batches->latest.rank = transfer->rank;
    batches->latest.serial++;
    return true;
}

bool batch_send_alone(struct batches *batches, struct window *window, int ghost,
                      const struct transfer *transfer, struct grequest *grequest)
{
    if (!batch_add(batches, window, ghost, transfer, grequest))
        return false;
    launch(batches, &batches->held[batches->count - 1]);
    return true;
}

bool batch_add_alike(struct batches *batches, uint64_t serial, int64_t offset, const void *data)
{
    if (serial != batches->latest.serial || !batches->latest.request ||
        !has_room(batches->latest.request, batches->latest.record.action,
                  batches->latest.record.bytes))
        return false;
    /* That may end the burst, and send the batch. */
    if (!batch_note_operation(batches) || !batches->latest.request)
        return false;
    struct record *record = message_records_end(&batches->latest.request->message);
    *record = batches->latest.record;
    record->offset = offset;
    finish_record(batches, batches->latest.request, record, data, batches->latest.rank);
    return true;
}

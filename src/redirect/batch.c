#include "redirect/batch.h"

enum { MOST_HELD = 32, BATCHES_PER_RING = 8 };
enum { SENT_ALONE = 4, OPERATIONS_PER_LOOK = 16 };

/* A burst is over if that many operations take this long. */
#define PAUSE (200 * MICROSECOND)

atomic_int batches_held;

static struct batch {
    const struct window *window;
    int ghost;
    int rank, counter; /* of the last record */
    struct flight *flight;
} batches[MOST_HELD];

static int held;
static unsigned streak;
static bool grown;

/* The last record, if its batch is still held and it is a plain write. */
static struct {
    struct flight *flight; /* NULL if not */
    struct record record;
    int rank;
    uint64_t serial; /* changes with every record but a repetition */
} latest;

static void launch(struct batch *batch)
{
    struct flight *flight = batch->flight;
    latest.flight = NULL;
    *batch = batches[--held];
    atomic_store_explicit(&batches_held, held, memory_order_relaxed);
    flight_launch(flight);
}

static struct batch *find(const struct window *window, int ghost)
{
    for (int i = held - 1; i >= 0; i--)
        if (batches[i].ghost == ghost && batches[i].window == window)
            return &batches[i];
    return NULL;
}

void batch_send(const struct window *window, int ghost)
{
    struct batch *batch = find(window, ghost);
    if (batch)
        launch(batch);
}

void batch_send_overlapping(const struct window *window, int ghost)
{
    for (int i = held - 1; i >= 0; i--)
        if (batches[i].ghost == ghost && windows_may_overlap(batches[i].window, window))
            launch(&batches[i]);
}

void batch_send_all(void)
{
    while (held > 0)
        launch(&batches[held - 1]);
}

void batch_send_if_stale(void)
{
    if (!grown)
        batch_send_all();
    grown = false;
}

void batch_end_burst(void)
{
    streak = 0;
}

bool batch_note_operation(void)
{
    static int64_t last_look;
    if (streak > SENT_ALONE && streak % OPERATIONS_PER_LOOK != 0) {
        streak++;
        return true;
    }
    int64_t now = clock_now();
    if (now - last_look > PAUSE) {
        batch_send_all();
        streak = 0;
    }
    last_look = now;
    return ++streak > SENT_ALONE;
}

static bool has_room(const struct flight *flight, struct action action, int64_t bytes)
{
    const struct message *message = &flight->message;
    int64_t most = (int64_t)(sizeof(struct record) + sizeof(struct recipient) + sizeof(int64_t)) +
                   action_supply(action, bytes);
    return message->header.length + most <= (int64_t)sizeof message->tail &&
           message->header.bytes + bytes <= MESSAGE_SIZE;
}

static struct batch *begin(struct window *window, int ghost, int rank)
{
    enum lane lane = lane_of(window->hints.urgent, false);
    if (!link_has_room(ghost, lane, false))
        return NULL;
    if (held == MOST_HELD)
        launch(&batches[0]);
    struct flight *flight = flight_take(window, rank, ghost, lane, COMMAND_BATCH);
    flight->manifest = manifest_new();
    batches[held++] = (struct batch){window, ghost, EVERY_RANK, NO_COUNTER, flight};
    atomic_store_explicit(&batches_held, held, memory_order_relaxed);
    return &batches[held - 1];
}

static struct record *next_record(struct flight *flight)
{
    return (struct record *)(void *)(flight->message.tail + flight->message.header.length);
}

static void finish_record(struct flight *flight, struct record *record, const void *data, int rank)
{
    int64_t supply = action_supply(record->action, record->bytes);
    if (supply == sizeof(int64_t))
        memcpy(record_data(record), data, sizeof(int64_t));
    else if (supply > 0)
        memcpy(record_data(record), data, supply);
    flight->message.header.length = (char *)record_next(record) - flight->message.tail;
    flight->manifest->ranks[flight->manifest->count++] = rank;
    grown = true;
}

static void write_record(struct batch *batch, const struct transfer *transfer)
{
    struct record *record = next_record(batch->flight);
    bool readdressed = transfer->rank != batch->rank || transfer->counter != batch->counter;
    *record = (struct record){transfer->action, (uint16_t)transfer->bytes, readdressed,
                              transfer->target.offset};
    if (readdressed) {
        *record_recipient(record) =
            (struct recipient){window_process(batch->window, transfer->rank), transfer->counter,
                               window_control(batch->window, transfer->rank), 0};
        batch->rank = transfer->rank;
        batch->counter = transfer->counter;
        batch->flight->for_several |= transfer->rank != batch->flight->rank;
    }
    finish_record(batch->flight, record, transfer_origin(transfer), transfer->rank);
    if (transfer->counted)
        batch->flight->message.header.counted = true;
}

bool batch_add(struct window *window, int ghost, const struct transfer *transfer,
               struct completion *completion)
{
    struct batch *batch = find(window, ghost);
    if (batch && !has_room(batch->flight, transfer->action, transfer->bytes)) {
        flight_put_off_rings(link_flying(ghost, batch->flight->lane) % BATCHES_PER_RING != 0);
        launch(batch);
        flight_put_off_rings(false);
        batch = NULL;
    }
    if (!batch)
        batch = begin(window, ghost, transfer->rank);
    if (!batch)
        return false;
    write_record(batch, transfer);
    struct flight *flight = batch->flight;
    struct manifest *manifest = flight->manifest;
    if (transfer->action.fetches) {
        manifest->fetches[manifest->fetch_count++] = (struct fetch){
            transfer_result(transfer), completion, manifest->count - 1, (int)transfer->bytes};
        flight->message.header.bytes += transfer->bytes;
        flight->holds_buffers = true;
        if (completion)
            completion_extend(completion);
    }
    latest.flight = transfer->action.fetches || transfer->counted ? NULL : flight;
    latest.record = (struct record){transfer->action, (uint16_t)transfer->bytes, false, 0};
    latest.rank = transfer->rank;
    latest.serial++;
    return true;
}

uint64_t batch_serial(void)
{
    return latest.serial;
}

bool batch_repeat(uint64_t serial, int64_t offset, const void *data)
{
    if (serial != latest.serial || !latest.flight ||
        !has_room(latest.flight, latest.record.action, latest.record.bytes))
        return false;
    /* That may end the burst, and send the batch. */
    if (!batch_note_operation() || !latest.flight)
        return false;
    struct record *record = next_record(latest.flight);
    *record = latest.record;
    record->offset = offset;
    finish_record(latest.flight, record, data, latest.rank);
    return true;
}

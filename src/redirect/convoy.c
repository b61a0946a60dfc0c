#include "redirect/convoy.h"

#include "node/log.h"
#include "redirect/chunk.h"

#include <stdlib.h>

/* Past this many in all, each ghost and lane still gets one. */
enum { MOST_WAITING = 256 };

struct shipment {
    struct window *window;
    int ghost;
    enum lane lane;
    uint64_t sequence;
    struct completion *completion;
    struct chunker chunker;
};

struct convoy {
    struct convoy *next_queue; /* if this is the first of its own */
    struct convoy *next;
    struct shipment shipment;
    struct transfer transfer;
    char data[]; /* of a short one */
};

atomic_int convoys_waiting;

static struct convoy *queues;

/* Returns whether the last chunk has gone. */
static bool send_chunks(struct shipment *shipment)
{
    struct chunker *chunker = &shipment->chunker;
    while (!chunker->is_over &&
           link_has_room(shipment->ghost, shipment->lane, chunker->may_stage)) {
        struct flight *flight = flight_take(shipment->window, chunker->transfer->rank,
                                            shipment->ghost, shipment->lane, COMMAND_OPERATE);
        flight->sequence = shipment->sequence;
        flight->completion = shipment->completion;
        chunker_load(chunker, flight);
        flight_launch(flight);
    }
    return chunker->is_over;
}

/* Counts a convoy among the things that others wait for, or with -1 ends that. */
static void count(const struct shipment *shipment, int change)
{
    convoys_waiting += change;
    shipment->window->in_flight += change;
    link_pin(shipment->ghost, change);
    if (shipment->completion)
        (change > 0 ? completion_extend : completion_reduce)(shipment->completion);
}

/* Programs count on a short operation's data being copied inside its call. */
static void copy_origin(struct convoy *convoy, int64_t bytes)
{
    struct transfer *transfer = &convoy->transfer;
    cursor_pack(convoy->data, &convoy->shipment.chunker.cursors.origin, bytes);
    layout_release(&transfer->origin);
    layout_set_flat(&transfer->origin, bytes);
    transfer->origin_base = (intptr_t)convoy->data;
    chunker_start(&convoy->shipment.chunker, convoy->shipment.window, transfer);
}

bool convoy_begin(struct window *window, int ghost, const struct transfer *transfer,
                  struct completion *completion)
{
    struct shipment shipment = {.window = window,
                                .ghost = ghost,
                                .lane = lane_of(window->hints.urgent, true),
                                .sequence = flight_next_sequence(),
                                .completion = completion};
    struct convoy **place = &queues;
    while (*place &&
           ((*place)->shipment.ghost != ghost || (*place)->shipment.lane != shipment.lane))
        place = &(*place)->next_queue;
    if (*place && convoys_waiting >= MOST_WAITING)
        return false;
    chunker_start(&shipment.chunker, window, transfer);
    if (!*place && send_chunks(&shipment))
        return true;

    int64_t copied = chunk_is_whole(transfer) ? transfer->origin.size : 0;
    struct convoy *convoy = allocate_or_die(1, sizeof *convoy + copied);
    convoy->shipment = shipment;
    transfer_copy(&convoy->transfer, transfer);
    chunker_move(&convoy->shipment.chunker, &convoy->transfer);
    if (copied)
        copy_origin(convoy, copied);
    count(&shipment, 1);
    while (*place)
        place = &(*place)->next;
    *place = convoy;
    return true;
}

static void advance_lane(enum lane lane)
{
    for (struct convoy **place = &queues; *place;) {
        struct convoy *convoy = *place;
        if (convoy->shipment.lane != lane || !send_chunks(&convoy->shipment)) {
            place = &convoy->next_queue;
            continue;
        }
        if (convoy->next)
            convoy->next->next_queue = convoy->next_queue;
        *place = convoy->next ? convoy->next : convoy->next_queue;
        count(&convoy->shipment, -1);
        transfer_release(&convoy->transfer);
        free(convoy);
    }
}

/* Bulk is held back only while something urgent is in flight, and after a pause all of that may
 * have been answered. */
void convoy_advance(void)
{
    advance_lane(LANE_URGENT_BULK);
    advance_lane(LANE_BULK);
}

static bool holds_back(const struct convoy *convoy, const struct goal *goal)
{
    return convoy->shipment.window == goal->window && convoy->shipment.sequence < goal->before &&
           (goal->rank == EVERY_RANK || goal->rank == convoy->transfer.rank ||
            convoy->transfer.other_count > 0) &&
           (goal->landing > LANDING_LEFT ||
            (goal->landing == LANDING_LEFT && convoy->transfer.counted));
}

bool convoy_falls_short(const struct goal *goal)
{
    for (const struct convoy *queue = queues; queue; queue = queue->next_queue)
        for (const struct convoy *convoy = queue; convoy; convoy = convoy->next)
            if (holds_back(convoy, goal))
                return true;
    return false;
}

static bool keep_order(const struct shipment *shipment, const struct window *window,
                       const struct transfer *later)
{
    const struct transfer *earlier = shipment->chunker.transfer;
    bool same_window = shipment->window == window;
    if (!same_window && !windows_may_overlap(shipment->window, window))
        return false;
    if (same_window && earlier->counted && later->counted)
        return true;
    int process = window_process(window, later->rank);
    if (earlier->other_count || later->other_count)
        return job_on_one_node(shipment->ghost, process);
    return window_process(shipment->window, earlier->rank) == process &&
           (!same_window ||
            (earlier->target.low < later->target.high && later->target.low < earlier->target.high));
}

enum precedence convoy_precedence(const struct window *window, int ghost,
                                  const struct transfer *transfer)
{
    enum precedence precedence = PRECEDENCE_NONE;
    for (const struct convoy *queue = queues; queue; queue = queue->next_queue) {
        const struct convoy *convoy = queue;
        while (convoy && !keep_order(&convoy->shipment, window, transfer))
            convoy = convoy->next;
        if (convoy && convoy->shipment.ghost != ghost)
            return PRECEDENCE_ELSEWHERE;
        if (convoy)
            precedence = PRECEDENCE_SAME_QUEUE;
    }
    return precedence;
}

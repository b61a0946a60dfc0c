#include "redirect/pending.h"

#include "redirect/chunk.h"
#include "util/log.h"

#include <stdlib.h>

/* Past this many in all, each ghost and lane still gets one. A target that serves makes room
 * soon, and each new transfer is compared with all that wait. */
enum { MOST_WAITING = 256, MOST_WAITING_FOR_TARGET = 8 };

/* Messages that together are still quicker than one payload, unless others overlap it anyway. */
enum { MOST_PIPELINED = 9 };

/* A transfer on its way out. */
struct stream {
    struct window *window;
    int ghost;
    enum lane lane;
    uint64_t sequence;
    struct grequest *grequest;
    struct chunker chunker;
};

struct pending {
    struct pending *next_queue; /* if this is the first of its own */
    struct pending *next;
    struct stream stream;
    struct transfer transfer;
    char data[]; /* of a short one */
};

/* Returns whether the last chunk has gone. */
static bool send_chunks(struct request_table *requests, struct stream *stream)
{
    struct chunker *chunker = &stream->chunker;
    while (!chunker->is_over &&
           request_has_room(requests, stream->ghost, stream->lane, chunker->may_stage)) {
        struct request *request = request_take(requests, stream->window, chunker->transfer->rank,
                                               stream->ghost, stream->lane, COMMAND_OPERATE);
        request->sequence = stream->sequence;
        request->grequest = stream->grequest;
        chunker_load(&requests->staging, chunker, request);
        request_launch(requests, request);
    }
    return chunker->is_over;
}

/* Counts a transfer among the things that others wait for, or with -1 ends that. */
static void count(struct pending_queues *all, const struct stream *stream, int change)
{
    all->count += change;
    stream->window->in_flight += change;
    request_balance(all->requests, stream->ghost)->pins += change;
    if (stream->grequest)
        (change > 0 ? grequest_extend : grequest_reduce)(stream->grequest);
}

/* Programs count on a short operation's data being copied inside its call. */
static void copy_origin(struct pending *pending, int64_t bytes)
{
    struct transfer *transfer = &pending->transfer;
    cursor_pack(pending->data, &pending->stream.chunker.cursors.origin, bytes);
    layout_release(&transfer->origin);
    layout_set_flat(&transfer->origin, bytes);
    transfer->origin_base = (intptr_t)pending->data;
    chunker_start(&pending->stream.chunker, pending->stream.window, transfer);
}

bool pending_send(struct pending_queues *all, struct window *window, int ghost,
                  const struct transfer *transfer, int shelf, struct grequest *grequest)
{
    struct stream stream = {.window = window,
                            .ghost = ghost,
                            .lane = lane_of(window->hints.urgent, true),
                            .sequence = all->requests->next_sequence++,
                            .grequest = grequest};
    struct pending **place = &all->queues;
    while (*place && ((*place)->stream.ghost != ghost || (*place)->stream.lane != stream.lane))
        place = &(*place)->next_queue;
    int process = window_process(window, transfer->rank);
    bool expects_target = dispatch_expects_target(&all->requests->dispatch, process);
    bool may_be_waiting = expects_target || all->requests->dispatch.prospects[process].seems_in_mpi;
    if (*place && all->count >= (may_be_waiting ? MOST_WAITING_FOR_TARGET : MOST_WAITING))
        return false;
    chunker_start(&stream.chunker, window, transfer);
    stream.chunker.shelf = (uint8_t)shelf;
    if (expects_target && window->in_flight < MOST_PIPELINED &&
        slot_sends_are_cheap(&all->requests->send_times))
        chunker_pipeline(&stream.chunker,
                         (int)smaller(all->requests->credits.share, MOST_PIPELINED));
    if (!*place && send_chunks(all->requests, &stream))
        return true;

    int64_t copied = chunk_is_whole(transfer) ? transfer->origin.size : 0;
    struct pending *pending = allocate_or_die(1, sizeof *pending + copied);
    pending->stream = stream;
    transfer_copy(&pending->transfer, transfer);
    chunker_move(&pending->stream.chunker, &pending->transfer);
    if (copied)
        copy_origin(pending, copied);
    count(all, &stream, 1);
    while (*place)
        place = &(*place)->next;
    *place = pending;
    return true;
}

static void advance_lane(struct pending_queues *all, enum lane lane)
{
    for (struct pending **place = &all->queues; *place;) {
        struct pending *pending = *place;
        if (pending->stream.lane != lane || !send_chunks(all->requests, &pending->stream)) {
            place = &pending->next_queue;
            continue;
        }
        if (pending->next)
            pending->next->next_queue = pending->next_queue;
        *place = pending->next ? pending->next : pending->next_queue;
        count(all, &pending->stream, -1);
        transfer_release(&pending->transfer);
        free(pending);
    }
}

/* Urgent chunks go first, since bulk gets fewer credits only while some are in flight. */
void pending_advance(struct pending_queues *all)
{
    advance_lane(all, LANE_URGENT_BULK);
    advance_lane(all, LANE_BULK);
}

static bool is_in(const struct pending *pending, const struct flush_scope *scope)
{
    return (!scope->window || pending->stream.window == scope->window) &&
           pending->stream.sequence < scope->before &&
           (scope->rank == EVERY_RANK || scope->rank == pending->transfer.rank ||
            pending->transfer.other_count > 0) &&
           (scope->level > COMPLETE_LEFT || scope->level == COMPLETE_HANDED ||
            (scope->level == COMPLETE_LEFT && pending->transfer.counted));
}

bool pending_is_incomplete(const struct pending_queues *all, const struct flush_scope *scope)
{
    for (const struct pending *queue = all->queues; queue; queue = queue->next_queue)
        for (const struct pending *pending = queue; pending; pending = pending->next)
            if (is_in(pending, scope))
                return true;
    return false;
}

static bool keep_order(const struct stream *stream, const struct window *window,
                       const struct transfer *later)
{
    const struct transfer *earlier = stream->chunker.transfer;
    bool same_window = stream->window == window;
    if (!same_window && !windows_may_overlap(stream->window, window))
        return false;
    if (same_window && earlier->counted && later->counted)
        return true;
    int process = window_process(window, later->rank);
    if (earlier->other_count || later->other_count)
        return job_on_one_node(stream->ghost, process);
    return window_process(stream->window, earlier->rank) == process &&
           (!same_window ||
            (earlier->target.low < later->target.high && later->target.low < earlier->target.high));
}

enum precedence pending_precedence(const struct pending_queues *all, const struct window *window,
                                   int ghost, const struct transfer *transfer)
{
    enum precedence precedence = PRECEDENCE_NONE;
    for (const struct pending *queue = all->queues; queue; queue = queue->next_queue) {
        const struct pending *pending = queue;
        while (pending && !keep_order(&pending->stream, window, transfer))
            pending = pending->next;
        if (pending && pending->stream.ghost != ghost)
            return PRECEDENCE_ELSEWHERE;
        if (pending)
            precedence = PRECEDENCE_SAME_QUEUE;
    }
    return precedence;
}

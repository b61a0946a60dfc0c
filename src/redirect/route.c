#include "redirect/route.h"

#include "redirect/carry.h"
#include "redirect/chunk.h"
#include "redirect/direct.h"
#include "redirect/origin.h"
#include "stats/trace.h"

enum protocol {
    PROTOCOL_NATIVE,  /* the MPI library's own put or get, unless native_rma declines */
    PROTOCOL_BATCH,   /* it is held, to share a message to the ghost with other short ones */
    PROTOCOL_EAGER,   /* one message holds it all */
    PROTOCOL_CHUNKED, /* its messages leave in turn, behind the transfers that are pending */
    PROTOCOL_NOT_YET, /* it must follow a transfer that goes another way */
};

static enum protocol by_size(const struct transfer *transfer)
{
    return chunk_is_whole(transfer) ? PROTOCOL_EAGER : PROTOCOL_CHUNKED;
}

/* For a target on another node. Sets `ghost`. */
static inline __attribute__((always_inline)) enum protocol
choose(struct window *window, const struct transfer *transfer, bool in_burst, int *ghost)
{
    struct origin *origin = window->origin;
    int process = window_process(window, transfer->rank);
    *ghost = balance_choose(request_balance(&origin->requests, process), process);

    /* Operations that overlap keep their order. */
    if (origin->native.end &&
        native_rma_precedes(&origin->native, window, transfer, transfer->counted))
        return PROTOCOL_NOT_YET;
    if (job_node_of(process)->ghosts > 1 &&
        request_precedes_elsewhere(&origin->requests, window, *ghost, transfer->other_count > 0))
        return PROTOCOL_NOT_YET;
    enum precedence precedence =
        origin->pending.count ? pending_precedence(&origin->pending, window, *ghost, transfer)
                              : PRECEDENCE_NONE;
    if (precedence != PRECEDENCE_NONE)
        return precedence == PRECEDENCE_SAME_QUEUE && !transfer->counted ? PROTOCOL_CHUNKED
                                                                         : PROTOCOL_NOT_YET;

    if (window->native != MPI_WIN_NULL && native_rma_must_wait(&origin->native, process) &&
        native_rma_suits(window, transfer))
        return PROTOCOL_NOT_YET;

    if (settings.combine && batch_can_take(transfer) &&
        (in_burst ||
         credits_are_low(&origin->requests.credits, *ghost, lane_of(window->hints.urgent, false)) ||
         carry_suits(window, *ghost, transfer)))
        /* Later writes may join the batch unseen. */
        return origin->native.end && native_rma_precedes(&origin->native, window, transfer, true)
                   ? PROTOCOL_NOT_YET
                   : PROTOCOL_BATCH;
    return native_rma_suits(window, transfer) ? PROTOCOL_NATIVE : by_size(transfer);
}

static bool send_eagerly(struct window *window, int ghost, const struct transfer *transfer,
                         struct grequest *grequest)
{
    if (batch_can_take(transfer))
        return batch_send_alone(&window->origin->batches, window, ghost, transfer, grequest);
    struct request_table *requests = &window->origin->requests;
    enum lane lane = lane_of(window->hints.urgent, false);
    if (!request_has_room(requests, ghost, lane, !layout_is_flat(&transfer->result)))
        return false;
    struct request *request =
        request_take(requests, window, transfer->rank, ghost, lane, COMMAND_OPERATE);
    request->grequest = grequest;
    struct chunker chunker;
    chunker_start(&chunker, window, transfer);
    chunker_load(&requests->staging, &chunker, request);
    request_launch(requests, request);
    return true;
}

static bool send_in_chunks(struct window *window, int ghost, const struct transfer *transfer,
                           struct grequest *grequest)
{
    struct origin *origin = window->origin;
    int shelf = shelving_find(&origin->shelving, window, transfer, !origin->pending.count);
    return pending_send(&origin->pending, window, ghost, transfer, shelf, grequest);
}

/* Returns false if the transfer must wait. */
static bool send_far(struct window *window, const struct transfer *transfer,
                     struct grequest *grequest, bool more_follow, enum protocol protocol,
                     const int *ghost, enum route *route)
{
    struct origin *origin = window->origin;
    if (protocol == PROTOCOL_NOT_YET)
        return false;
    if (protocol == PROTOCOL_NATIVE) {
        bool is_alone = !origin->batches.count && !origin->pending.count;
        if (native_rma_try(&origin->native, window, transfer, grequest, is_alone)) {
            *route = ROUTE_NATIVE;
            return true;
        }
        protocol = by_size(transfer);
    }
    /* A ghost that shares a core would otherwise be woken for each few messages. */
    origin->requests.putting_off_rings = more_follow && job.oversubscribed;
    batch_send_overlapping(&origin->batches, window, *ghost);
    if (protocol != PROTOCOL_BATCH)
        batch_send(&origin->batches, window, *ghost);
    bool sent = protocol == PROTOCOL_BATCH
                    ? batch_add(&origin->batches, window, *ghost, transfer, grequest)
                : protocol == PROTOCOL_EAGER ? send_eagerly(window, *ghost, transfer, grequest)
                                             : send_in_chunks(window, *ghost, transfer, grequest);
    origin->requests.putting_off_rings = false;
    return sent;
}

/* An operation follows those that are under way to its target, so a flood would keep its first
 * agent to the end. Returns whether to let it drain for a cheaper one. */
static bool should_change_agent(const struct window *window, const struct transfer *transfer,
                                enum protocol protocol)
{
    enum { FLOOD = 4, OPERATIONS_PER_CHANGE = 32 };
    struct origin *origin = window->origin;
    if (window->in_flight < FLOOD || protocol == PROTOCOL_BATCH || transfer->counted ||
        ++origin->flood < OPERATIONS_PER_CHANGE)
        return false;
    const struct dispatch *dispatch = &origin->requests.dispatch;
    int process = window_process(window, transfer->rank);
    bool should = dispatch_would_offer_instead(dispatch, window, transfer->rank) ||
                  (protocol == PROTOCOL_NATIVE && !dispatch_is_idle(dispatch, process) &&
                   native_rma_is_expected(&origin->native, window, transfer->rank));
    origin->flood = should ? 0 : OPERATIONS_PER_CHANGE;
    return should;
}

static int send(struct window *window, const struct transfer *transfer, struct grequest **grequest,
                bool more_follow, enum route *route)
{
    if (transfer->bytes == 0 && transfer->counter == NO_COUNTER && !transfer->other_count)
        return MPI_SUCCESS;
    if (window_is_near(window, transfer->rank))
        return direct_apply(window, transfer, route);

    bool in_burst =
        settings.combine && batch_can_take(transfer) &&
        (transfer->counted ? more_follow : batch_note_operation(&window->origin->batches));
    int ghost = NO_PROCESS;
    enum protocol protocol = choose(window, transfer, in_burst, &ghost);
    if (should_change_agent(window, transfer, protocol)) {
        origin_await(window, transfer->rank, COMPLETE_REMOTE);
        protocol = choose(window, transfer, in_burst, &ghost);
    }
    struct write_stream *stream = &window->origin->stream;
    int64_t paused = stream_pause(stream);
    struct grequest *told =
        grequest ? *grequest = grequest_begin(&window->origin->grequests) : NULL;
    if (!send_far(window, transfer, told, more_follow, protocol, &ghost, route)) {
        int64_t start = job.wants_report ? clock_now() : 0;
        WAIT_UNTIL(send_far(window, transfer, told, more_follow,
                            choose(window, transfer, in_burst, &ghost), &ghost, route),
                   origin_explain, window->origin, NULL);
        stats_wait(window->stats, start ? clock_now() - start : 0);
    }
    stream_resume(stream, paused);
    stream_note_operation(stream, !transfer->action.fetches && batch_can_take(transfer));
    window->has_just_locked = false;
    return MPI_SUCCESS;
}

int route_send(struct window *window, const struct transfer *transfer)
{
    return send(window, transfer, NULL, false, &(enum route){ROUTE_GHOST});
}

static const char *const operation_names[] = {
    [OPERATION_PUT] = "put",
    [OPERATION_GET] = "get",
    [OPERATION_ACCUMULATE] = "accumulate",
    [OPERATION_GET_ACCUMULATE] = "get-accumulate",
    [OPERATION_FETCH_AND_OP] = "fetch-and-op",
    [OPERATION_COMPARE_AND_SWAP] = "compare-and-swap",
};

int route_operation(struct window *window, enum operation_kind kind,
                    const struct transfer *transfer, struct grequest **grequest, bool more_follow)
{
    int64_t began = trace_now();
    bool direct = window_is_near(window, transfer->rank);
    enum route route = direct ? ROUTE_DIRECT : ROUTE_GHOST;
    int error = send(window, transfer, grequest, more_follow, &route);
    if (error)
        return error;
    for (int i = 0; i <= transfer->other_count; i++)
        stats_operation(window->stats, route, transfer->bytes);
    if (began)
        trace_record((struct event){.name = operation_names[kind],
                                    .start = began,
                                    .bytes = transfer->bytes,
                                    .peer = transfer->rank,
                                    .kind = direct                  ? EVENT_DIRECT
                                            : route == ROUTE_NATIVE ? EVENT_NATIVE
                                                                    : EVENT_GHOST});
    return MPI_SUCCESS;
}

void route_finish_counted(struct window *window)
{
    origin_send_held(window->origin);
    int64_t start = job.wants_report ? clock_now() : 0;
    origin_await(window, EVERY_RANK, COMPLETE_LEFT);
    request_pay_rings(&window->origin->requests);
    if (start)
        stats_wait(window->stats, clock_now() - start);
}

#include "redirect/transfer.h"

#include "redirect/flight.h"
#include "win/copy.h"
#include "win/staging.h"

struct cursors {
    struct cursor target, origin, result;
};

static void start_cursors(struct cursors *cursors, const struct transfer *transfer, int64_t base)
{
    cursor_start(&cursors->target, &transfer->target, base);
    cursor_start(&cursors->origin, &transfer->origin, transfer->origin_base);
    cursor_start(&cursors->result, &transfer->result, transfer->result_base);
}

int transfer_directly(struct window *window, const struct transfer *transfer)
{
    struct target *target = &window->targets[transfer->rank];
    int error = target_open(target);
    struct region region = target->region;
    if (!error && window->flavour == MPI_WIN_FLAVOR_DYNAMIC)
        error = region_check(&region, &transfer->target);
    if (error)
        return error;
    struct cursors cursors;
    start_cursors(&cursors, transfer, region.base);
    guard_leave();
    error = apply(transfer->action, &region, &cursors.target, &cursors.origin, &cursors.result,
                  transfer->bytes);
    guard_enter();
    return error;
}

/* For a list too long for one message: describes just the pieces that come next. */
static int64_t write_next_pieces(struct message *message, struct cursor *target, int64_t bytes,
                                 int64_t unit)
{
    struct block pieces[MESSAGE_BLOCKS];
    int count = MESSAGE_BLOCKS;
    struct layout part;
    layout_set_flat(&part, cursor_collect(target, pieces, &count, bytes, unit));
    part.list = pieces;
    part.blocks = count;
    part.low = INT64_MAX;
    part.high = INT64_MIN;
    for (int i = 0; i < count; i++) {
        part.low = smaller(part.low, pieces[i].offset);
        part.high = larger(part.high, pieces[i].offset + pieces[i].length);
    }
    message_write_layout(message, &part);
    return part.size;
}

static void load_origin(struct flight *flight, struct cursor *origin, bool staged)
{
    const struct header *header = &flight->message.header;
    int64_t bytes = action_supply(header->action, header->bytes);
    if (!message_has_payload(&flight->message)) {
        cursor_pack(message_data(&flight->message), origin, bytes);
        return;
    }
    flight->payload = staged ? NULL : cursor_take_flat(origin, bytes);
    flight->payload_staged = !flight->payload;
    if (flight->payload_staged)
        cursor_pack(flight->payload = staging_take(), origin, bytes);
}

static void aim_answer(struct flight *flight, struct cursor *result, bool staged)
{
    int64_t bytes = flight->message.header.bytes;
    flight->answer = staged ? NULL : cursor_take_flat(result, bytes);
    flight->answer_staged = !flight->answer;
    if (!flight->answer_staged)
        return;
    flight->answer = staging_take();
    /* The program may free the datatype before the answer comes. */
    layout_copy(&flight->result_layout, result->layout);
    flight->result = *result;
    flight->result.layout = &flight->result_layout;
    cursor_skip(result, bytes);
}

/* Between nodes of one machine, the host has the kernel copy straight to or from the window. */
static bool would_crawl(const struct window *window, const struct transfer *transfer)
{
    int process = window->targets[transfer->rank].process;
    if (job.processes[process].machine != job.processes[job.self].machine ||
        transfer->bytes <= MESSAGE_SIZE)
        return false;
    int64_t theirs = transfer->target.offset;
    return transfer->action.fetches
               ? copy_would_crawl(transfer->result_base + transfer->result.offset, theirs,
                                  transfer->bytes)
               : copy_would_crawl(theirs, transfer->origin_base + transfer->origin.offset,
                                  transfer->bytes);
}

/* A list that takes several messages would be refused one message at a time. So the ghost of a
 * dynamic window first sees all of it, in operations on no bytes. */
static int check_attached(struct window *window, const struct transfer *transfer)
{
    bool refused = false;
    struct cursor target;
    cursor_start(&target, &transfer->target, 0);
    for (int64_t left = transfer->bytes; left > 0 && !refused;) {
        struct flight *flight = flight_prepare(window, transfer->rank, COMMAND_OPERATE);
        flight->refused = &refused;
        flight->message.header.action.combiner = COMBINE_REPLACE;
        left -= write_next_pieces(&flight->message, &target, left, 1);
        flight_launch(flight);
    }
    flight_await(window, transfer->rank, LANDING_REMOTE);
    if (refused)
        return FAIL(MPI_ERR_RMA_RANGE, "rank %d has not attached all of the memory",
                    transfer->rank);
    return MPI_SUCCESS;
}

/* Each chunk is a message of its own, so the ghost can serve others between two of them. */
static void send_chunks(struct window *window, const struct transfer *transfer,
                        struct completion *completion)
{
    struct action action = transfer->action;
    bool unstaged = !action.atomic && window->targets[transfer->rank].part.mapped &&
                    layout_is_flat(&transfer->target) && layout_is_flat(&transfer->origin) &&
                    layout_is_flat(&transfer->result);
    bool staged = unstaged && would_crawl(window, transfer);
    int64_t unit = action.atomic ? element_kinds[action.element].size : 1;
    int64_t chunk = unstaged && !staged ? UNSTAGED_CHUNK : STAGED_CHUNK / unit * unit;
    struct cursors cursors;
    start_cursors(&cursors, transfer, 0);

    for (int64_t done = 0; done < transfer->bytes;) {
        struct flight *flight = flight_prepare(window, transfer->rank, COMMAND_OPERATE);
        struct header *header = &flight->message.header;
        flight->completion = completion;
        header->action = action;
        header->unordered = window->hints.unordered;
        header->bytes = smaller(chunk, transfer->bytes - done);
        if (transfer->target.blocks > MESSAGE_BLOCKS) {
            header->bytes =
                write_next_pieces(&flight->message, &cursors.target, header->bytes, unit);
        } else {
            message_write_layout(&flight->message, &transfer->target);
            header->skip = done;
        }
        if (action.combiner != COMBINE_NO_OP)
            load_origin(flight, &cursors.origin, staged);
        if (action.fetches)
            aim_answer(flight, &cursors.result, staged);
        done += header->bytes;
        flight_launch(flight);
    }
}

int transfer_by_ghost(struct window *window, const struct transfer *transfer,
                      struct completion *completion)
{
    int error = MPI_SUCCESS;
    if (window->flavour == MPI_WIN_FLAVOR_DYNAMIC && transfer->target.blocks > MESSAGE_BLOCKS)
        error = check_attached(window, transfer);
    if (!error)
        send_chunks(window, transfer, completion);
    return error;
}

#include "redirect/chunk.h"

#include "util/copy.h"

/* For a list too long for one message: describes just the pieces that come next. Returns their
 * bytes. */
static int64_t describe_pieces(struct message *message, struct cursor *target, int64_t bytes,
                               int64_t unit)
{
    struct block pieces[MESSAGE_BLOCKS];
    int count = MESSAGE_BLOCKS;
    struct layout part;
    bytes = cursor_collect(target, pieces, &count, bytes, unit);
    layout_set_list(&part, pieces, count, bytes);
    message_write_layout(message, &part);
    return part.size;
}

static void load_origin(struct staging *staging, struct request *request, struct cursor *origin,
                        bool staged)
{
    const struct operation_header *header = &request->message.header.operation;
    int64_t bytes = action_supply(header->action, header->bytes);
    if (!message_has_payload(&request->message)) {
        cursor_pack(message_data(&request->message), origin, bytes);
        return;
    }
    request->payload = staged ? NULL : cursor_take_flat(origin, bytes);
    request->payload_staged = !request->payload;
    if (request->payload_staged)
        cursor_pack(request->payload = staging_take(staging), origin, bytes);
}

static void aim_answer(struct staging *staging, struct request *request, struct cursor *result,
                       bool staged)
{
    int64_t bytes = request->answer_size = request->message.header.operation.bytes;
    request->answer = staged ? NULL : cursor_take_flat(result, bytes);
    request->answer_staged = !request->answer;
    if (!request->answer_staged)
        return;
    request->answer = staging_take(staging);
    /* The program may free the datatype before the answer comes. */
    layout_copy(&request->result_layout, result->layout);
    request->result = *result;
    cursor_move(&request->result, &request->result_layout);
    cursor_skip(result, bytes);
}

/* Between nodes of one machine, the MPI library has the kernel copy straight to or from the window.
 */
static bool would_crawl(const struct window *window, const struct transfer *transfer)
{
    int process = window_process(window, transfer->rank);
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

bool chunk_is_whole(const struct transfer *transfer)
{
    const struct layout *target = &transfer->target;
    size_t preamble = target->dimensions * sizeof(struct dimension) +
                      target->blocks * sizeof(struct block) +
                      transfer->other_count * sizeof(struct recipient);
    return target->blocks <= MESSAGE_BLOCKS && transfer->bytes <= MESSAGE_SIZE &&
           preamble + action_supply(transfer->action, transfer->bytes) <=
               MESSAGE_SIZE - sizeof(struct header);
}

void chunker_start(struct chunker *chunker, const struct window *window,
                   const struct transfer *transfer)
{
    struct action action = transfer->action;
    bool in_place = !action.atomic && !transfer->other_count && transfer_is_flat(transfer) &&
                    target_table_read(&window->target_table, transfer->rank, COLUMN_MAPPED);
    chunker->transfer = transfer;
    transfer_start_cursors(&chunker->cursors, transfer, 0);
    chunker->done = 0;
    chunker->shelf = NO_SHELF;
    chunker->is_over = false;
    chunker->always_staged = in_place && would_crawl(window, transfer);
    chunker->may_stage = chunker->always_staged || !layout_is_flat(&transfer->origin) ||
                         !layout_is_flat(&transfer->result);
    chunker->unit = action.atomic && transfer->bytes > 0 ? element_kinds[action.element].size : 1;
    chunker->most = in_place && !chunker->always_staged
                        ? UNSTAGED_CHUNK
                        : STAGED_CHUNK / chunker->unit * chunker->unit;
}

/* A payload waits for a handshake, and is unpacked only once it has all been packed and copied.
 * But each chunk of a list would have its server walk the blocks before it. */
void chunker_pipeline(struct chunker *chunker, int most)
{
    const struct transfer *transfer = chunker->transfer;
    const struct layout *target = &transfer->target;
    int64_t room = (int64_t)(MESSAGE_SIZE - sizeof(struct header) -
                             target->dimensions * sizeof(struct dimension));
    room -= room % chunker->unit;
    int64_t chunks = (transfer->bytes + room - 1) / room;
    if (chunks <= most && chunks > 0 && !transfer->other_count && !target->blocks)
        chunker->most = round_up((transfer->bytes + chunks - 1) / chunks, chunker->unit);
}

void chunker_move(struct chunker *chunker, const struct transfer *copy)
{
    chunker->cursors.origin.repetition += copy->origin_base - chunker->transfer->origin_base;
    chunker->transfer = copy;
    cursor_move(&chunker->cursors.target, &copy->target);
    cursor_move(&chunker->cursors.origin, &copy->origin);
    cursor_move(&chunker->cursors.result, &copy->result);
}

/* Once the message has its layout: adds the other recipients, and everyone's counters or none. */
static void name_recipients(struct message *message, const struct transfer *transfer, bool counting)
{
    message->header.operation.others = (uint8_t)transfer->other_count;
    message->header.operation.counter = counting ? transfer->counter : NO_COUNTER;
    for (int i = 0; i < transfer->other_count; i++) {
        message_others(message)[i] = transfer->others[i];
        if (!counting)
            message_others(message)[i].counter = NO_COUNTER;
    }
}

/* Describes the part of a nested layout that comes next, if that takes fewer messages than a list
 * of its pieces. Returns whether it does. */
static bool describe_leaf(struct chunker *chunker, struct message *message)
{
    _Static_assert((int)LAYOUT_SHORT_LIST == MESSAGE_BLOCKS, "no nested layout fits a message");
    struct cursor *target = &chunker->cursors.target;
    if (!layout_is_nested(target->layout) || target->leaf->blocks > MESSAGE_BLOCKS)
        return false;
    int64_t left = target->leaf_end - chunker->done;
    int64_t mean_piece = target->leaf->length / larger(target->leaf->blocks, 1);
    if (left / mean_piece < MESSAGE_BLOCKS)
        return false;
    struct operation_header *header = &message->header.operation;
    struct layout leaf;
    cursor_find_leaf(target, &leaf);
    message_write_layout(message, &leaf);
    header->skip = leaf.size - left;
    header->bytes = smaller(header->bytes, left);
    cursor_start(target, target->layout, 0);
    cursor_seek(target, chunker->done + header->bytes);
    return true;
}

static void describe(struct chunker *chunker, struct message *message)
{
    const struct transfer *transfer = chunker->transfer;
    struct operation_header *header = &message->header.operation;
    header->bytes = smaller(chunker->most, transfer->bytes - chunker->done);
    header->shelf = chunker->shelf;
    if (transfer->target.blocks <= MESSAGE_BLOCKS || chunker->shelf) {
        message_write_layout(message, &transfer->target);
        header->skip = chunker->done;
    } else if (!describe_leaf(chunker, message)) {
        header->bytes =
            describe_pieces(message, &chunker->cursors.target, header->bytes, chunker->unit);
    }
    chunker->done += header->bytes;
    chunker->is_over = chunker->done == transfer->bytes;
    /* Only the last chunk counts. */
    name_recipients(message, transfer, chunker->is_over);
}

void chunker_load(struct staging *staging, struct chunker *chunker, struct request *request)
{
    const struct transfer *transfer = chunker->transfer;
    struct header *header = &request->message.header;
    header->operation.action = transfer->action;
    header->counted = transfer->counted;
    request->for_several = transfer->other_count > 0;
    describe(chunker, &request->message);
    request->operations = chunker->is_over && !transfer->is_extra;
    request->bytes = transfer->is_extra ? 0 : header->operation.bytes;
    if (transfer->action.op != OP_NO_OP)
        load_origin(staging, request, &chunker->cursors.origin, chunker->always_staged);
    if (transfer->action.fetches)
        aim_answer(staging, request, &chunker->cursors.result, chunker->always_staged);
}

#include "ghost/validate.h"

#include "memory/view.h"
#include "target/presence.h"

#include <limits.h>

static const char wrong_size[] = "its length is not the one that it states";
static const char wrong_window[] = "it names no window of this node";
static const char wrong_action[] = "its operator does not apply to its data";

static bool is_within(int64_t value, int64_t least, int64_t most)
{
    return value >= least && value <= most;
}

/* Returns NULL unless a window lives there. */
static const struct control *window_at(int process, int64_t offset)
{
    if (!is_within(process, 0, job.size - 1) || !job_shares_node(process) || job_is_ghost(process))
        return NULL;
    return region_find_control(process, offset);
}

/* A bool that holds anything else may not even be read. */
static bool is_flag(const bool *flag)
{
    return *(const unsigned char *)flag <= 1;
}

static bool is_action(const struct action *action)
{
    return action->op < OPS && action->element < ELEMENTS && is_flag(&action->atomic) &&
           is_flag(&action->fetches);
}

static int64_t unit_of(struct action action)
{
    return action.atomic ? element_kinds[action.element].size : 1;
}

/* Most units are powers of two, and a division would cost more than all else for a record. */
static bool is_whole(int64_t bytes, int64_t unit)
{
    return (unit & (unit - 1) ? bytes % unit : bytes & (unit - 1)) == 0;
}

static bool applies(struct action action, int64_t bytes)
{
    if (!action.atomic)
        return action.op == (action.fetches ? OP_NO_OP : OP_REPLACE);
    if (action.op == OP_SWAP_IF_EQUAL && bytes != unit_of(action))
        return false;
    return is_whole(bytes, unit_of(action)) && (action.op <= OP_REPLACE || bytes == 0 ||
                                                element_kinds[action.element].kernels[action.op]);
}

static struct shelves *shelves_of(const struct control *control)
{
    struct presence *presence = presence_reach(control);
    return presence ? &presence->shelves : NULL;
}

/* Of one repetition, from its start. */
static bool measure_blocks(const struct operation_header *header, const struct layout *layout,
                           const struct control *control, struct list_measure *measure)
{
    const struct block only = {0, layout->length};
    if (!header->shelf)
        return layout_measure_list(layout->blocks ? layout->list : &only, larger(layout->blocks, 1),
                                   measure);
    const struct shelves *shelves = shelves_of(control);
    if (!shelves || shelves->shelves[header->shelf].blocks != header->blocks)
        return false;
    *measure = shelves->shelves[header->shelf].measure;
    return true;
}

/* The bounds are what is checked against the window, so they must be those of the pieces. */
static bool states_its_bounds(const struct operation_header *header, const struct layout *layout,
                              const struct control *control, int64_t unit)
{
    struct list_measure measure;
    if (layout->size == 0)
        return !header->shelf;
    if (!measure_blocks(header, layout, control, &measure) || measure.size != layout->length ||
        !is_whole(measure.grain, unit))
        return false;
    struct layout found = {.size = measure.size, .low = measure.low, .high = measure.high};
    if (layout_shift(&found, layout->offset))
        return false;
    for (int i = 0; i < layout->dimensions; i++)
        if (layout->dimension[i].count < 1 ||
            layout_widen(&found, layout->dimension[i].count, layout->dimension[i].stride))
            return false;
    return found.size == layout->size && found.low == layout->low && found.high == layout->high;
}

/* Anything longer than a staging buffer must go straight to or from the window. */
static int64_t longest_part(const struct operation_header *header, const struct layout *layout,
                            const struct control *control)
{
    bool in_place = !header->action.atomic && !header->others && layout_is_flat(layout) &&
                    control->memory.offset != NOT_IN_ARENA && layout->low >= 0 &&
                    layout->high <= control->memory.size;
    return in_place ? UNSTAGED_CHUNK : STAGED_CHUNK;
}

static const char *validate_operation(struct message *message, const struct control *control)
{
    const struct operation_header *header = &message->header.operation;
    struct layout layout;
    message_read_layout(message, &layout);
    struct action action = header->action;
    if (!applies(action, header->bytes) || (header->others && action.fetches) ||
        (action.op == OP_SWAP_IF_EQUAL &&
         (!layout_is_flat(&layout) || message_has_payload(message))))
        return wrong_action;
    /* That pair has a hole in it, and is gathered before it is used. */
    if (!states_its_bounds(header, &layout, control,
                           action.element == ELEMENT_SHORT_INT ? 1 : unit_of(action)))
        return "its layout is not the one that it states";
    if (!is_within(header->skip, 0, layout.size) || header->bytes > layout.size - header->skip ||
        !is_whole(header->skip, unit_of(action)) ||
        header->bytes > longest_part(header, &layout, control))
        return "its part is too long, or not in its layout";
    for (const struct recipient *other = message_others(message), *end = other + header->others;
         other < end; other++)
        if (!window_at(other->process, other->control))
            return wrong_window;
    return NULL;
}

static const char *validate_batch(struct message *message)
{
    const char *end = message->short_tail + message->header.batch.length;
    if (message->header.batch.ending >= ENDINGS)
        return "it ends no kind of epoch";
    int64_t fetched = 0, size = 0;
    const struct record *checked = NULL;
    for (char *at = message->short_tail; at < end; at += size) {
        struct record *record = (struct record *)(void *)at;
        if (end - at < (int64_t)sizeof *record)
            return wrong_size;
        /* Most are like the one before, in all but their offset and data. */
        if (!checked || memcmp(record, checked, offsetof(struct record, offset)) != 0) {
            if (!is_flag(&record->has_recipient) || record->bytes > LARGEST_RECORD)
                return wrong_size;
            if (!is_action(&record->action) || !applies(record->action, record->bytes))
                return wrong_action;
            checked = record;
            size = record_size(record);
        }
        if (size > end - at)
            return wrong_size;
        const struct recipient *recipient = record_recipient(record);
        if (checked->has_recipient && !window_at(recipient->process, recipient->control))
            return wrong_window;
        fetched += checked->action.fetches ? checked->bytes : 0;
    }
    return fetched == message->header.batch.fetched && fetched <= MESSAGE_SIZE ? NULL : wrong_size;
}

static const char *validate_locks(const struct message *message)
{
    for (int i = 1; i <= message->header.lock.others; i++) {
        struct recipient lock = message_lock(message, i);
        if (!window_at(lock.process, lock.control))
            return wrong_window;
    }
    return message->header.lock.mode <= MODE_EXCLUSIVE ? NULL : "its kind of lock is unknown";
}

static bool has_sound_shelf(const struct operation_header *operation)
{
    return operation->shelf <= SHELVES && is_within(operation->blocks, 1, SHELF_BLOCKS);
}

/* Whether the message's size can be worked out from these counts. */
static bool has_sound_counts(const struct header *header)
{
    const struct operation_header *operation = &header->operation;
    switch (header->command) {
    case COMMAND_OPERATE:
        return operation->dimensions <= LAYOUT_DIMENSIONS &&
               (operation->shelf ? has_sound_shelf(operation) && !operation->others
                                 : operation->blocks <= MESSAGE_BLOCKS) &&
               operation->others <= MESSAGE_RECIPIENTS &&
               is_within(operation->bytes, 0, UNSTAGED_CHUNK);
    case COMMAND_SHELVE:
        return has_sound_shelf(operation) &&
               operation->bytes == operation->blocks * (int64_t)sizeof(struct block);
    case COMMAND_BATCH:
        return header->batch.length <= MESSAGE_SIZE - SHORT_HEADER;
    case COMMAND_LOCK:
        return header->lock.others == 0;
    case COMMAND_COLL_MSG:
        return is_within(header->coll.bytes, sizeof(struct coll_msg), INT_MAX);
    default:
        return true;
    }
}

static const char *validate_envelope(const struct message *message, int size, int origin)
{
    const struct header *header = &message->header;
    if (size < SHORT_HEADER || size < message_header_size(header))
        return wrong_size;
    if (header->command > COMMAND_STOP ||
        job_is_ghost(origin) != (header->command == COMMAND_COLL_MSG))
        return "its command is unknown, or not for its sender to give";
    if (header->command == COMMAND_OPERATE && !is_action(&header->operation.action))
        return wrong_action;
    if (!has_sound_counts(header) || size != message_size(message))
        return wrong_size;
    if (header->command == COMMAND_STOP)
        return NULL;
    if (header->command != COMMAND_COLL_MSG &&
        !is_within(header->tag, TAG_FIRST_ANSWER, JOB_TAG_LAST - TAGS_PER_REQUEST))
        return "its tag is not for an answer";
    return NULL;
}

const char *validate_contents(struct message *message)
{
    const struct header *header = &message->header;
    const struct control *control = window_at(header->process, header->control);
    if (!control)
        return wrong_window;
    switch (header->command) {
    case COMMAND_OPERATE:
        return validate_operation(message, control);
    case COMMAND_BATCH:
        return validate_batch(message);
    case COMMAND_LOCK:
    case COMMAND_TRY:
    case COMMAND_UNLOCK:
        return validate_locks(message);
    case COMMAND_RECALL:
    case COMMAND_WAKE:
    case COMMAND_REVOKE:
    case COMMAND_SHELVE:
        return control->presence ? NULL : "its rank does not serve that window";
    case COMMAND_COLL_START:
        return control->coll_state.plan_size > 0 ? NULL : "no rank has joined its collective";
    default:
        return NULL;
    }
}

const char *validate_message(struct message *message, int size, int origin)
{
    const char *fault = validate_envelope(message, size, origin);
    return fault || message->header.command == COMMAND_STOP ? fault : validate_contents(message);
}

const char *validate_offer(const struct message *message, int size, int origin)
{
    const struct header *header = &message->header;
    const char *fault = validate_envelope(message, size, origin);
    if (fault)
        return fault;
    bool fits = header->command != COMMAND_OPERATE ||
                (!header->operation.others &&
                 (!message_has_payload(message) || header->operation.bytes <= STAGED_CHUNK));
    return fits && command_can_be_offered(header->command) && header->process == job.self
               ? NULL
               : "only a ghost could serve it";
}

const char *validate_coll_msg(const struct coll_msg *msg, const struct header *header)
{
    bool sound = msg->bytes == header->coll.bytes - (int64_t)sizeof *msg &&
                 is_flag(&msg->args.reduces) && is_flag(&msg->args.spoiled);
    return sound ? NULL : "its collective's data is not the one that it states";
}

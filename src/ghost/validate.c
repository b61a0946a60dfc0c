#include "ghost/validate.h"

#include "memory/view.h"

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
    return action->combiner < COMBINERS && action->element < ELEMENTS && is_flag(&action->atomic) &&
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
        return action.combiner == (action.fetches ? COMBINE_NO_OP : COMBINE_REPLACE);
    if (action.combiner == COMBINE_SWAP_IF_EQUAL && bytes != unit_of(action))
        return false;
    return is_whole(bytes, unit_of(action)) &&
           (action.combiner <= COMBINE_REPLACE || bytes == 0 ||
            element_kinds[action.element].kernels[action.combiner]);
}

/* Sets the size and bounds of one repetition, from its start. */
static bool measure_blocks(const struct layout *layout, int64_t unit, struct layout *found)
{
    const struct block only = {0, layout->length}, *list = layout->blocks ? layout->list : &only;
    *found = (struct layout){.low = INT64_MAX, .high = INT64_MIN};
    for (int64_t i = 0, end; i < larger(layout->blocks, 1); i++) {
        if (list[i].length <= 0 || !is_whole(list[i].length, unit) ||
            __builtin_add_overflow(list[i].offset, list[i].length, &end) ||
            __builtin_add_overflow(found->size, list[i].length, &found->size))
            return false;
        found->low = smaller(found->low, list[i].offset);
        found->high = larger(found->high, end);
    }
    return found->size == layout->length;
}

/* The bounds are what is checked against the window, so they must be those of the pieces. */
static bool states_its_bounds(const struct layout *layout, int64_t unit)
{
    struct layout found;
    if (layout->size == 0)
        return true;
    if (!measure_blocks(layout, unit, &found) || layout_shift(&found, layout->offset))
        return false;
    for (int i = 0; i < layout->dimensions; i++)
        if (layout->dimension[i].count < 1 ||
            layout_widen(&found, layout->dimension[i].count, layout->dimension[i].stride))
            return false;
    return found.size == layout->size && found.low == layout->low && found.high == layout->high;
}

/* Anything longer than a staging buffer must go straight to or from the window. */
static int64_t longest_part(const struct header *header, const struct layout *layout,
                            const struct control *control)
{
    bool in_place = !header->action.atomic && !header->others && layout_is_flat(layout) &&
                    control->memory.offset != NOT_IN_ARENA && layout->low >= 0 &&
                    layout->high <= control->memory.size;
    return in_place ? UNSTAGED_CHUNK : STAGED_CHUNK;
}

static const char *screen_operation(struct message *message, const struct control *control)
{
    const struct header *header = &message->header;
    struct action action = header->action;
    struct layout layout;
    message_read_layout(message, &layout);
    if (!applies(action, header->bytes) || (header->others && action.fetches) ||
        (action.combiner == COMBINE_SWAP_IF_EQUAL &&
         (!layout_is_flat(&layout) || message_has_payload(message))))
        return wrong_action;
    /* That pair has a hole in it, and is gathered before it is used. */
    if (!states_its_bounds(&layout, action.element == ELEMENT_SHORT_INT ? 1 : unit_of(action)))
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

static const char *screen_batch(struct message *message)
{
    const char *end = message->tail + message->header.length;
    int64_t fetched = 0, size = 0;
    const struct record *checked = NULL;
    for (char *at = message->tail; at < end; at += size) {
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
    return fetched == message->header.bytes && fetched <= MESSAGE_SIZE ? NULL : wrong_size;
}

static const char *screen_locks(const struct message *message)
{
    for (int i = 1; i < message_lock_count(&message->header); i++) {
        struct recipient lock = message_lock(message, i);
        if (!window_at(lock.process, lock.control))
            return wrong_window;
    }
    return is_within(message->header.skip, 0, ENTRANT_WRITER) ? NULL
                                                              : "its kind of lock is unknown";
}

/* Whether the message's size can be worked out from these counts. */
static bool has_sound_counts(const struct header *header)
{
    bool described = header->dimensions || header->blocks || header->others;
    switch (header->command) {
    case COMMAND_OPERATE:
        return header->dimensions <= LAYOUT_DIMENSIONS && header->blocks <= MESSAGE_BLOCKS &&
               header->others <= MESSAGE_RECIPIENTS && is_within(header->bytes, 0, UNSTAGED_CHUNK);
    case COMMAND_BATCH:
        return !described && is_within(header->bytes, 0, MESSAGE_SIZE) &&
               is_within(header->length, 0, MESSAGE_SIZE - sizeof *header);
    case COMMAND_LOCK:
        return !described && header->bytes == 0 && header->length == 0;
    case COMMAND_TRY:
    case COMMAND_UNLOCK:
        return !described && header->action.combiner == COMBINE_NO_OP &&
               is_within(header->bytes, 0, sizeof(int32_t)) &&
               is_within(header->length, 0, MESSAGE_SIZE - sizeof *header) &&
               is_whole(header->length, sizeof(struct lock_name));
    case COMMAND_PARCEL:
        return !described && header->action.combiner == COMBINE_REPLACE &&
               is_within(header->bytes, sizeof(struct parcel), INT_MAX);
    default:
        return !described && header->bytes == 0;
    }
}

const char *screen_message(struct message *message, int size, int origin)
{
    const struct header *header = &message->header;
    if (size < (int)sizeof *header)
        return wrong_size;
    if (header->command > COMMAND_STOP ||
        job_is_ghost(origin) != (header->command == COMMAND_PARCEL))
        return "its command is unknown, or not for its sender to give";
    if (!is_action(&header->action))
        return wrong_action;
    if (!has_sound_counts(header) || size != message_size(message))
        return wrong_size;
    if (header->command == COMMAND_STOP)
        return NULL;
    /* The load may be sent on the next. */
    if (header->command != COMMAND_PARCEL &&
        !is_within(header->tag, TAG_FIRST_ANSWER, JOB_TAG_LAST - 1))
        return "its tag is not for an answer";
    const struct control *control = window_at(header->process, header->control);
    if (!control)
        return wrong_window;
    switch (header->command) {
    case COMMAND_OPERATE:
        return screen_operation(message, control);
    case COMMAND_BATCH:
        return screen_batch(message);
    case COMMAND_LOCK:
    case COMMAND_TRY:
    case COMMAND_UNLOCK:
        return screen_locks(message);
    case COMMAND_CONVENE:
        return control->desk.plan_size > 0 ? NULL : "no rank has joined its collective";
    default:
        return NULL;
    }
}

const char *screen_parcel(const struct parcel *parcel, const struct header *header)
{
    bool sound = parcel->bytes == header->bytes - (int64_t)sizeof *parcel &&
                 is_flag(&parcel->terms.reduces) && is_flag(&parcel->terms.spoiled);
    return sound ? NULL : "its parcel is not the one that it states";
}

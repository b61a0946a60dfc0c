/* What origins and servers send each other, on `job.everyone`.
 *
 * An origin sends a message and, if the data does not fit in it, a payload. The ghost answers
 * every message once. The message names the tags of both.
 *
 * The answer to a fetch is the data; to anything else it is empty. A refusal is told by its length:
 * empty for a fetch, and otherwise one byte, which numbers the recipient at fault.
 *
 * A batch is a message of several short operations. Its answer is the data that they fetch and, if
 * any was refused, one byte for each to say which. A short operation that travels alone is a batch
 * too. A batch may also end its epoch.
 *
 * A try or an unlock may list further locks of the node. A try takes them in turn until one is not
 * free, and its answer is the number taken, as an int32_t.
 *
 * An offer is a message to the target itself, under TAG_OFFER, and is answered alike if at all. A
 * recall has the ghost take back those that the target has not claimed. Its answer is the number of
 * the first of them, as a uint32_t. That to a revocation is the number of leases still in use,
 * likewise.
 *
 * A list to shelve is always a payload. Of the operation's header it has `blocks`, `bytes` and the
 * sender's old `shelf`. Its answer is the shelf that holds it, or NO_SHELF, as a uint32_t.
 *
 * For collectives, ghosts send each other messages that get no answer. Their payloads bear
 * TAG_COLL. */
#ifndef WIRE_PROTOCOL_H
#define WIRE_PROTOCOL_H

#include "job/job.h"
#include "target/apply.h"
#include "target/counters.h"
#include "target/shelves.h"

#include <stddef.h>

enum { TAG_MESSAGE = JOB_TAG_FIRST_FREE, TAG_OFFER, TAG_COLL, TAG_FIRST_ANSWER };

/* From a header's tag. They differ, since two processes may each serve the other. */
enum { ANSWER_TAG, NEWS_TAG, PAYLOAD_TAG, TAGS_PER_REQUEST };

enum {
    MESSAGE_SIZE = 8192, /* common transports still send this much eagerly */
    MESSAGE_BLOCKS = 256,
    MESSAGE_RECIPIENTS = 160,
    CHUNKS_STARTED = 4,           /* that a ghost works on at a time for one origin */
    STAGED_CHUNK = 256 * 1024,    /* the most that one message may make the ghost buffer */
    UNSTAGED_CHUNK = 1024 * 1024, /* the most that it may move otherwise */
};

_Static_assert(SHELF_BLOCKS * sizeof(struct block) <= STAGED_CHUNK, "a list fits one payload");

enum command {
    COMMAND_OPERATE,
    COMMAND_BATCH,
    COMMAND_LOCK,
    COMMAND_TRY, /* refused rather than queued */
    COMMAND_UNLOCK,
    COMMAND_RECALL,
    COMMAND_WAKE,       /* the target's progress thread */
    COMMAND_REVOKE,     /* the leases that the target holds */
    COMMAND_SHELVE,     /* a datatype's list */
    COMMAND_ASK,        /* only for news */
    COMMAND_COLL_START, /* the node's ranks have all joined the round */
    COMMAND_COLL_MSG,
    COMMAND_STOP, /* gets no answer */
};

static inline bool command_can_be_offered(enum command command)
{
    return command < COMMAND_RECALL;
}

/* What a batch's server does on the target's behalf once it has applied it. */
enum ending {
    ENDING_NONE,
    ENDING_SHARED_LOCK, /* releases it */
    ENDING_EXCLUSIVE_LOCK,
    ENDING_ACCESS, /* counts the origin's MPI_Win_complete in the control page */
    ENDING_FENCE,  /* counts its arrival at the fence there */
    ENDINGS
};

enum load { LOAD_LIGHT, LOAD_FAIR, LOAD_HEAVY };

/* A message that asks for this gets it from the ghost before its answer. */
struct news {
    uint8_t load;
    bool target_waits;  /* in MPI, and takes offers */
    bool target_leases; /* it is in any call of MPI, and gives a lease; see redirect/lease.h */
};

/* The tail holds the layout's dimensions, its blocks, the other recipients, and then the origin's
 * data if that fits. */
struct operation_header {
    struct action action;
    uint8_t dimensions;
    uint8_t others; /* recipients besides the target */
    uint16_t blocks;
    uint8_t shelf;   /* that has the blocks in place of the tail, or NO_SHELF */
    int32_t counter; /* the target's, to raise afterwards, or NO_COUNTER */
    int64_t size, low, high, offset, length; /* of the target's layout */
    int64_t skip, bytes;                     /* the part of it that this message is about */
};

struct header {
    uint8_t command;
    uint8_t counted : 1; /* it overtakes no earlier message with this mark */
    uint8_t urgent : 1;
    uint8_t asks_news : 1;
    uint16_t tag;    /* the first of its own */
    uint32_t number; /* among those from its sender to this server, unless it says to stop */
    int32_t process; /* the target */
    uint32_t flow;   /* with its sender, joins it to its service in the trace; 0 for none */
    int64_t control; /* the offset of the target's control page */
    union {
        struct operation_header operation;
        struct {
            uint16_t length;  /* of the records, which are the tail */
            uint16_t fetched; /* by them all */
            uint8_t ending;
        } batch;
        struct {
            uint8_t mode;
            uint8_t follows; /* an unlock overtakes none of its sender's operations */
            uint16_t others; /* further locks, which are the tail */
        } lock;
        struct {
            uint32_t end; /* the number of the sender's next offer to the target */
        } recall;
        struct {
            int64_t round;
            int64_t bytes; /* of the coll_msg, which is the tail if it fits */
        } coll;
    };
};

struct recipient {
    int32_t process, counter;
    int64_t control;
    int64_t shift; /* of the layout, from where the header has it */
};

/* Transports send the first hundred bytes or so inline, which saves a fifth of a round trip. So
 * the commands that need little of the header send only that much. */
enum { SHORT_HEADER = offsetof(struct header, batch) + 8 };

struct message {
    union {
        struct {
            struct header header;
            _Alignas(16) char tail[MESSAGE_SIZE - sizeof(struct header)];
        };
        struct {
            char short_header[SHORT_HEADER];
            char short_tail[MESSAGE_SIZE - SHORT_HEADER];
        };
    };
};

static inline int message_header_size(const struct header *header)
{
    return header->command >= COMMAND_BATCH && header->command <= COMMAND_UNLOCK
               ? SHORT_HEADER
               : (int)sizeof *header;
}

static inline int64_t message_layout_size(const struct operation_header *header)
{
    return (int64_t)(header->dimensions * sizeof(struct dimension) +
                     (header->shelf ? 0 : header->blocks * sizeof(struct block)));
}

_Static_assert(LAYOUT_DIMENSIONS * sizeof(struct dimension) +
                       MESSAGE_BLOCKS * sizeof(struct block) +
                       MESSAGE_RECIPIENTS * sizeof(struct recipient) <=
                   MESSAGE_SIZE - sizeof(struct header),
               "the longest description fits");

static inline struct recipient *message_others(struct message *message)
{
    return (struct recipient *)(void *)(message->tail +
                                        message_layout_size(&message->header.operation));
}

/* Returns where the origin's data goes if there is no payload. */
static inline char *message_data(struct message *message)
{
    return (char *)(message_others(message) + message->header.operation.others);
}

struct lock_name {
    uint64_t process : 30;
    uint64_t control : 34; /* its offset, in units of CONTROL_SIZE */
};

/* Returns the bytes that always follow the header, and sets `data` to those that do if they fit. */
static inline int64_t message_measure(const struct header *header, int64_t *data)
{
    *data = header->command == COMMAND_COLL_MSG ? header->coll.bytes : 0;
    switch (header->command) {
    case COMMAND_OPERATE:
        *data = action_supply(header->operation.action, header->operation.bytes);
        return message_layout_size(&header->operation) +
               header->operation.others * (int64_t)sizeof(struct recipient);
    case COMMAND_SHELVE:
        *data = header->operation.bytes;
        return 0;
    case COMMAND_BATCH:
        return header->batch.length;
    case COMMAND_LOCK:
    case COMMAND_TRY:
    case COMMAND_UNLOCK:
        return header->lock.others * (int64_t)sizeof(struct lock_name);
    default:
        return 0;
    }
}

static inline bool message_has_payload(const struct message *message)
{
    int64_t data, fixed = message_measure(&message->header, &data);
    return message_header_size(&message->header) + fixed + data > MESSAGE_SIZE ||
           message->header.command == COMMAND_SHELVE;
}

static inline int message_size(const struct message *message)
{
    int64_t data, fixed = message_measure(&message->header, &data);
    return (int)(message_header_size(&message->header) + fixed +
                 (message_has_payload(message) ? 0 : data));
}

/* The layout has at most MESSAGE_BLOCKS blocks, unless the header names a shelf. */
static inline void message_write_layout(struct message *message, const struct layout *layout)
{
    struct operation_header *header = &message->header.operation;
    header->dimensions = (uint8_t)layout->dimensions;
    header->blocks = (uint16_t)layout->blocks;
    header->size = layout->size;
    header->low = layout->low;
    header->high = layout->high;
    header->offset = layout->offset;
    header->length = layout->length;
    size_t size = layout->dimensions * sizeof *layout->dimension;
    if (size)
        memcpy(message->tail, layout->dimension, size);
    if (layout->blocks && !header->shelf)
        memcpy(message->tail + size, layout->list, layout->blocks * sizeof *layout->list);
}

/* The layout borrows its list from the message, so one on a shelf is for the caller to set. */
static inline void message_read_layout(const struct message *message, struct layout *layout)
{
    const struct operation_header *header = &message->header.operation;
    layout->dimensions = header->dimensions;
    layout->blocks = header->blocks;
    layout->size = header->size;
    layout->low = header->low;
    layout->high = header->high;
    layout->offset = header->offset;
    layout->length = header->length;
    layout->store = NULL;
    size_t size = layout->dimensions * sizeof *layout->dimension;
    if (layout->dimensions > 0)
        memcpy(layout->dimension, message->tail, size);
    layout->list = (const struct block *)(const void *)(message->tail + size);
}

/* With the one in the header. */
enum { MESSAGE_LOCKS = 1 + (MESSAGE_SIZE - sizeof(struct header)) / sizeof(struct lock_name) };

static inline void message_add_lock(struct message *message, int process, int64_t control)
{
    struct lock_name name = {process, control / CONTROL_SIZE};
    memcpy(message->short_tail + message->header.lock.others++ * sizeof name, &name, sizeof name);
}

/* The header's is the first. */
static inline struct recipient message_lock(const struct message *message, int index)
{
    const struct header *header = &message->header;
    if (index == 0)
        return (struct recipient){.process = header->process, .control = header->control};
    struct lock_name name;
    memcpy(&name, message->short_tail + (index - 1) * sizeof name, sizeof name);
    return (struct recipient){.process = name.process,
                              .control = (int64_t)name.control * CONTROL_SIZE};
}

/* One contiguous operation of a batch. It is followed by a recipient, unless that is the same as
 * for the record before, and then by the origin's data, padded to a multiple of 8 bytes. */
struct record {
    struct action action;
    uint16_t bytes;
    bool has_recipient;
    int64_t offset;
};

enum { LARGEST_RECORD = 2048, MOST_RECORDS = MESSAGE_SIZE / sizeof(struct record) };

static inline struct record *message_records(struct message *message)
{
    return (struct record *)(void *)message->short_tail;
}

static inline struct record *message_records_end(struct message *message)
{
    return (struct record *)(void *)(message->short_tail + message->header.batch.length);
}

static inline struct recipient *record_recipient(struct record *record)
{
    return (struct recipient *)(record + 1);
}

static inline char *record_data(struct record *record)
{
    return (char *)(record_recipient(record) + record->has_recipient);
}

static inline int64_t record_size(const struct record *record)
{
    return (int64_t)(sizeof *record + record->has_recipient * sizeof(struct recipient)) +
           ((action_supply(record->action, record->bytes) + 7) & ~7);
}

static inline struct record *record_next(struct record *record)
{
    return (struct record *)(void *)((char *)record + record_size(record));
}

#endif

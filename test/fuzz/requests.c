/* Fuzzes a ghost with up to four messages at a time, through the code that serves real ones.
 *
 * Nothing beside a window may be touched, every message that is let in must be answered once, and
 * an operation that is refused for its range must write nothing. Random bytes seldom get past
 * validation, so bits of the input choose which fields to put right first. */
#include "requests_node.h"

#include "ghost/server.h"
#include "ghost/validate.h"
#include "util/log.h"

#include <assert.h>
#include <sanitizer/lsan_interface.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGES = 4, MOST_WALKED = 1 << 18 };
enum { AIM = 1, TAME = 2, SHRINK = 4, MEASURE = 8, FIT = 16, SIZE = 32, OTHER = 64 };

static struct {
    const uint8_t *next, *end;
} input;

static struct server server;
static char wire[UNSTAGED_CHUNK];
static int answers, last_answer;
static jmp_buf on_corruption;
static bool corruption_is_allowed;

static struct {
    long invalid, served, refused, rounds;
} totals;

static void take(void *to, size_t size)
{
    size_t left = input.end - input.next, taken = size < left ? size : left;
    memset(mempcpy(to, input.next, taken), 0, size - taken);
    input.next += taken;
}

static uint8_t take_byte(void)
{
    uint8_t byte;
    take(&byte, 1);
    return byte;
}

/* The MPI library. It touches each buffer to its end, and all is complete at once. */

int PMPI_Irecv(void *buffer, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    memset(buffer, 0xa5, count);
    return MPI_SUCCESS;
}

int PMPI_Isend(const void *buffer, int count, MPI_Datatype type, int destination, int tag,
               MPI_Comm comm, MPI_Request *request)
{
    assert(count >= 0 && count <= (int)sizeof wire && tag >= 0 && tag <= INT16_MAX);
    memcpy(wire, buffer, count);
    return MPI_SUCCESS;
}

int PMPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                  int array_of_indices[], MPI_Status *array_of_statuses)
{
    for (*outcount = 0; *outcount < incount; ++*outcount)
        array_of_indices[*outcount] = *outcount;
    return MPI_SUCCESS;
}

int PMPI_Request_free(MPI_Request *request)
{
    return MPI_SUCCESS;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names for replacements. */
void __wrap_doorbell_wake(int ghost)
{
    assert(ghost == OTHER_GHOST);
}

void __wrap_doorbell_ring(int ghost)
{
    assert(!"a node with one ghost has no other to ring");
}

void __wrap_log_corruption(int sender, const char *fault)
{
    assert(corruption_is_allowed);
    longjmp(on_corruption, 1);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void move_on(void *context, struct task *task, const MPI_Status *status)
{
    if (task->stage == TASK_ANSWERING) {
        answers++;
        last_answer = task->error;
    }
    server_move_on(context, task, status);
}

static void serve_all(void)
{
    while (traffic_advance(&server.traffic, move_on, &server) || backlog_step(&server.backlog) ||
           lock_server_step(&server.locks))
        continue;
}

/* Putting fields right. */

static int aim(int32_t *process, int64_t *control)
{
    int which = (int)((uint64_t)*control % COUNT_OF(controls));
    *process = TARGET;
    *control = controls[which];
    return which;
}

static void tame(struct action *action)
{
    uint8_t bytes[sizeof *action];
    memcpy(bytes, action, sizeof bytes);
    *action = (struct action){bytes[0] % OPS, bytes[1] % ELEMENTS, bytes[2] & 1, bytes[3] & 1};
    if (!action->atomic)
        action->op = action->fetches ? OP_NO_OP : OP_REPLACE;
}

static int64_t unit_of(struct action action)
{
    return action.atomic ? element_kinds[action.element].size : 1;
}

static void shrink(struct message *message, int64_t start)
{
    struct operation_header *header = &message->header.operation;
    struct dimension *dimensions = (struct dimension *)(void *)message->tail;
    struct block *list = (struct block *)(dimensions + header->dimensions);
    int64_t unit = header->action.element == ELEMENT_SHORT_INT ? 1 : unit_of(header->action);
    header->offset = start + (int16_t)header->offset;
    header->length = header->blocks ? 0 : unit * (header->length & 0x1fffff);
    for (int i = 0; i < header->dimensions; i++)
        dimensions[i] =
            (struct dimension){1 + (uint8_t)dimensions[i].count, (int16_t)dimensions[i].stride};
    for (int i = 0; i < header->blocks; i++) {
        list[i] = (struct block){(int16_t)list[i].offset, unit * (1 + (uint8_t)list[i].length)};
        header->length += list[i].length;
    }
}

/* Modulo 2^64, so that what overflows looks right to a check that overflows too. */
static void measure(struct message *message)
{
    struct operation_header *header = &message->header.operation;
    struct layout layout;
    message_read_layout(message, &layout);
    int64_t least = layout.blocks ? INT64_MAX : 0, most = layout.blocks ? INT64_MIN : layout.length;
    for (const struct block *block = layout.list; block < layout.list + layout.blocks; block++) {
        least = smaller(least, block->offset);
        most = larger(most, (int64_t)((uint64_t)block->offset + block->length));
    }
    uint64_t size = layout.length, low = (uint64_t)least + layout.offset;
    uint64_t high = (uint64_t)most + layout.offset;
    for (int i = 0; i < layout.dimensions; i++) {
        struct dimension dimension = layout.dimension[i];
        size *= dimension.count;
        *(dimension.stride < 0 ? &low : &high) +=
            ((uint64_t)dimension.count - 1) * dimension.stride;
    }
    header->size = (int64_t)size, header->low = (int64_t)low, header->high = (int64_t)high;
}

static void mend_batch(struct message *message, int repairs)
{
    struct header *header = &message->header;
    struct record *record = message_records(message);
    int64_t start = 0, fetched = 0;
    for (int left = (uint8_t)header->batch.length % 12; left > 0;
         left--, record = record_next(record)) {
        tame(&record->action);
        record->has_recipient = *(uint8_t *)&record->has_recipient & 1;
        record->bytes = (uint16_t)((record->bytes & 7) * unit_of(record->action));
        if (record->has_recipient && (repairs & AIM))
            start =
                starts[aim(&record_recipient(record)->process, &record_recipient(record)->control)];
        if (repairs & SHRINK)
            record->offset = start + (int16_t)record->offset;
        fetched += record->action.fetches ? record->bytes : 0;
    }
    header->batch.ending %= ENDINGS;
    if (repairs & FIT) {
        header->batch.length = (uint16_t)((char *)record - message->short_tail);
        header->batch.fetched = (uint16_t)fetched;
    }
}

static void mend_operation(struct message *message, int repairs, int64_t start)
{
    struct operation_header *header = &message->header.operation;
    header->dimensions %= LAYOUT_DIMENSIONS + 1;
    header->blocks %= MESSAGE_BLOCKS + 1;
    header->shelf = header->shelf == UINT8_MAX;
    header->others %= MESSAGE_RECIPIENTS + 1;
    header->bytes &= 0x1fffff;
    tame(&header->action);
    for (int i = 0; i < header->others && (repairs & AIM); i++) {
        struct recipient *other = &message_others(message)[i];
        int which = aim(&other->process, &other->control);
        if (repairs & SHRINK)
            other->shift = starts[which] - start + (int8_t)other->shift;
    }
    if (repairs & SHRINK)
        shrink(message, start);
    if (repairs & MEASURE)
        measure(message);
    if ((repairs & FIT) && header->size >= 0) {
        header->skip = smaller((uint16_t)header->skip * unit_of(header->action), header->size);
        /* Long walks are slow, and find nothing that short ones miss. */
        bool walks =
            header->dimensions || header->blocks || header->others || header->action.atomic;
        header->bytes = smaller(header->size - header->skip,
                                walks ? 400 * unit_of(header->action) : UNSTAGED_CHUNK);
    }
}

static void mend_locks(struct message *message)
{
    struct header *header = &message->header;
    int others = header->command == COMMAND_LOCK ? 0 : header->lock.others % 4;
    header->lock.others = 0;
    header->lock.mode &= 1;
    for (int i = 0; i < others; i++)
        message_add_lock(message, TARGET, controls[take_byte() % COUNT_OF(controls)]);
}

/* Makes one field of a message that may be sound a little wrong. */
static void tell_a_lie(struct operation_header *header, unsigned which, int8_t error)
{
    int64_t *fields[] = {&header->size,   &header->low,  &header->high, &header->offset,
                         &header->length, &header->skip, &header->bytes};
    if (which < COUNT_OF(fields))
        *fields[which] = (int64_t)((uint64_t)*fields[which] + error);
}

static void mend(struct message *message, int repairs)
{
    struct header *header = &message->header;
    int64_t start = repairs & AIM ? starts[aim(&header->process, &header->control)] : 0;
    if (!(repairs & TAME))
        return;
    header->command %= COMMAND_STOP + 1;
    header->tag = TAG_FIRST_ANSWER + (uint8_t)header->tag;
    if (header->command == COMMAND_BATCH)
        mend_batch(message, repairs);
    else if (header->command == COMMAND_OPERATE)
        mend_operation(message, repairs, start);
    else if (header->command <= COMMAND_UNLOCK && (repairs & FIT))
        mend_locks(message);
    else if (header->command == COMMAND_COLL_MSG)
        header->coll.bytes &= 0x1fffff;
}

/* A ghost may take as long as the data is large: we want its faults, not its stamina. */
static bool is_laborious(const struct header *header)
{
    return header->command == COMMAND_OPERATE && header->operation.size > MOST_WALKED &&
           (header->operation.dimensions || header->operation.blocks) &&
           (header->control == controls[DYNAMIC] || header->operation.others);
}

/* Returns the message if it has been let in, with only the bytes that came, or else NULL. */
static struct message *deliver(void)
{
    static struct message whole;
    int repairs = take_byte(), given = 8 * take_byte();
    memset(&whole, 0, sizeof whole);
    take(&whole, sizeof whole.header + given);
    mend(&whole, repairs);
    /* Only the trace reads the flow, so it serves as two more bytes of input. */
    tell_a_lie(&whole.header.operation, whole.header.flow & 15, (int8_t)(whole.header.flow >> 8));
    const struct header *header = &whole.header;
    int size = (int)sizeof *header + given - (repairs >> 7);
    if ((repairs & SIZE) && (repairs & TAME) &&
        (header->command == COMMAND_OPERATE || header->command > COMMAND_UNLOCK || (repairs & FIT)))
        size = (int)clamp(message_size(&whole), 0, sizeof whole);
    int origin = header->command == COMMAND_COLL_MSG ? OTHER_GHOST : ORIGIN + !!(repairs & OTHER);
    struct message *message = memcpy(malloc(size), &whole, size);
    if (validate_message(message, size, origin) || is_laborious(header) ||
        (header->command == COMMAND_COLL_MSG &&
         (message_has_payload(message) || validate_coll_msg((void *)message->tail, header)))) {
        totals.invalid++;
    } else if (server_admit(&server, message, size, origin)) {
        return message;
    }
    free(message);
    return NULL;
}

static void forget_msgs(struct round *round)
{
    for (struct coll_msg *msg; (msg = round->msgs); free(msg))
        round->msgs = msg->next;
}

static void fuzz_messages(void)
{
    int expected = answers = 0;
    bool lone_operation = false;
    uint64_t before = node_digest();
    for (int count = 0; count < MESSAGES && input.next < input.end; count++) {
        struct message *message = deliver();
        lone_operation = count == 0 && message && message->header.command == COMMAND_OPERATE;
        expected += message && message->header.command != COMMAND_COLL_MSG;
        free(message);
    }
    serve_all();
    for (struct task *task; (task = server.locks.waiters); task_free(task), expected--)
        server.locks.waiters = task->next;
    for (struct served_round *entry; (entry = server.collectives.rounds); free(entry)) {
        forget_msgs(&entry->round);
        server.collectives.rounds = entry->next;
    }
    assert(answers == expected);
    if (lone_operation && last_answer) {
        assert(node_digest() == before);
        totals.refused++;
    }
    totals.served += answers;
}

static void post_nowhere(void *context, struct address place, int64_t number, struct coll_msg *msg)
{
    memcpy(wire, msg->data, msg->bytes);
    free(msg);
}

/* Messages from other nodes, for a round that our rank has joined. */
static void fuzz_round(void)
{
    static struct round round;
    struct coll_args args = {4 * (take_byte() % 8), take_byte() & 1, ELEMENT_INT32, OP_SUM, false};
    round = (struct round){{TARGET, controls[SMALL]}, node_join(args), post_nowhere};
    for (int count = 0; count < MESSAGES && input.next < input.end; count++) {
        struct coll_msg *msg = coll_msg_new(take_byte());
        msg->node = (take_byte() + 1) % 256 - 1;
        msg->stage = take_byte() % 4;
        msg->args = args;
        msg->args.spoiled = take_byte() == 1;
        take(msg->data, msg->bytes);
        round_receive(&round, msg);
    }
    corruption_is_allowed = true;
    if (!setjmp(on_corruption)) {
        enum round_step step;
        while ((step = round_step(&round)) == ROUND_MOVED)
            continue;
        totals.rounds += step == ROUND_OVER;
    }
    corruption_is_allowed = false;
    forget_msgs(&round);
}

static void print_totals(void)
{
    printf("{\"screened_out\": %ld, \"served\": %ld, \"refused\": %ld, \"rounds\": %ld}\n",
           totals.invalid, totals.served, totals.refused, totals.rounds);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    node_start();
    server_init(&server);
    atexit(print_totals);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    input.next = data, input.end = data + size;
    if (take_byte() & 1) {
        /* A corrupt message ends the job, and so nothing is freed after it. */
        __lsan_disable();
        fuzz_round();
        __lsan_enable();
    } else {
        fuzz_messages();
    }
    node_check_fences();
    node_reset();
    return 0;
}

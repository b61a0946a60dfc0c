/* One receive usually takes all messages in turn. But a host may send even a short message only
 * with its sender's help, and that receive is then jammed for as long as the sender computes.
 * Meanwhile each further message gets a receive of its own. A receive tells its sender only when it
 * ends, so messages bear numbers, and one that comes too early is parked. */
#include "ghost/inbox.h"

#include "ghost/dispatch.h"
#include "ghost/traffic.h"
#include "util/log.h"

#include <stdlib.h>

/* MPICH 5.0.2 over UCX never completes a receive from any source whose message came first. 4.0 is
 * sound and the releases between are untested, so after 4.0 we probe, and then name the source. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40100000
#define MUST_NAME_SOURCE true
#else
#define MUST_NAME_SOURCE false
#endif

/* Between two looks for a jam, which would otherwise slow a ghost that polls. */
#define LOOK_INTERVAL (50 * MICROSECOND)

struct delivery {
    struct task task; /* stands for it in the traffic */
    struct delivery *next;
    int origin, size;
    struct message message;
};

static struct delivery usual;
static bool listening, jammed, idle, closed;
static int others; /* receives that are posted besides the usual one */
static int64_t next_look;

static struct sender {
    uint16_t due; /* the number of its next message */
    struct delivery *parked;
} * senders;

/* Returns MPI_PROC_NULL unless a message has come that no receive has taken. */
static int find_sender(void)
{
    MPI_Status status;
    int found;
    PMPI_Iprobe(MPI_ANY_SOURCE, TAG_MESSAGE, job.everyone, &found, &status);
    return found ? status.MPI_SOURCE : MPI_PROC_NULL;
}

static void receive(struct delivery *delivery, int source)
{
    delivery->task.stage = TASK_ARRIVING;
    PMPI_Irecv(&delivery->message, sizeof delivery->message, MPI_BYTE, source, TAG_MESSAGE,
               job.everyone, traffic_add(&delivery->task));
}

static void post_usual_receive(void)
{
    int source = MUST_NAME_SOURCE ? find_sender() : MPI_ANY_SOURCE;
    listening = source != MPI_PROC_NULL;
    if (listening)
        receive(&usual, source);
}

static bool look_past_jam(void)
{
    int source = find_sender();
    if (source == MPI_PROC_NULL)
        return false;
    receive(resize_or_die(NULL, 1, sizeof(struct delivery)), source);
    others++;
    return jammed = true;
}

bool inbox_listen(void)
{
    if (!senders)
        senders = allocate_or_die(job.size, sizeof *senders);
    if (jammed)
        look_past_jam();
    else if (!listening && !closed)
        post_usual_receive();
    return listening;
}

bool inbox_note_idleness(void)
{
    /* Not in the pass after a message, which is all that a sleeping ghost usually makes. */
    bool was_idle = idle;
    idle = true;
    if (!was_idle || !listening || jammed || clock_now() < next_look)
        return false;
    next_look = clock_now() + LOOK_INTERVAL;
    return look_past_jam();
}

static bool is_in_turn(const struct delivery *delivery)
{
    const struct header *header = &delivery->message.header;
    /* What is too short to bear a number is refused at once. */
    return delivery->size < (int)sizeof *header || header->command == COMMAND_STOP ||
           header->number == senders[delivery->origin].due;
}

static void park(struct delivery *delivery)
{
    struct sender *sender = &senders[delivery->origin];
    if (others == 0 && (delivery == &usual || !listening))
        log_corruption(delivery->origin, "it is out of turn");
    if (delivery == &usual)
        delivery = memcpy(resize_or_die(NULL, 1, sizeof usual), &usual, sizeof usual);
    delivery->next = sender->parked;
    sender->parked = delivery;
}

/* Returns NULL if the sender's next message is not among those parked. */
static struct delivery *unpark(struct sender *sender)
{
    struct delivery **link = &sender->parked;
    while (*link && !is_in_turn(*link))
        link = &(*link)->next;
    struct delivery *delivery = *link;
    if (delivery)
        *link = delivery->next;
    return delivery;
}

static int hand_on(struct delivery *delivery)
{
    struct sender *sender = &senders[delivery->origin];
    int count = 0;
    for (; delivery; delivery = unpark(sender), count++) {
        closed |= !dispatch_admit(&delivery->message, delivery->size, delivery->origin);
        sender->due++;
        if (delivery != &usual)
            free(delivery);
    }
    return count;
}

int inbox_take(struct task *task, const MPI_Status *status)
{
    struct delivery *delivery = (struct delivery *)task;
    bool is_usual = delivery == &usual;
    delivery->origin = status->MPI_SOURCE;
    PMPI_Get_count(status, MPI_BYTE, &delivery->size);
    if (is_usual)
        listening = jammed = idle = false;
    else
        others--;
    int count = 0;
    if (is_in_turn(delivery))
        count = hand_on(delivery);
    else
        park(delivery);
    if (is_usual && !closed)
        post_usual_receive();
    return count;
}

bool inbox_is_closed(void)
{
    return closed;
}

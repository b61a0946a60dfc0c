/* One receive usually takes all messages in turn. But an MPI library may send even a short message
 * only with its sender's help, and that receive is then jammed for as long as the sender computes.
 * Meanwhile each further message gets a receive of its own. A receive tells its sender only when it
 * ends, so messages bear numbers, and one that comes too early is parked. */
#include "ghost/inbox.h"

#include "job/native.h"
#include "util/log.h"

#include <stdlib.h>

/* Between two looks for a jam, which would otherwise slow a ghost that polls. */
#define LOOK_INTERVAL (50 * MICROSECOND)

/* Returns MPI_PROC_NULL unless a message has come that no receive has taken. */
static int find_sender(int tag)
{
    MPI_Status status;
    int found;
    PMPI_Iprobe(MPI_ANY_SOURCE, tag, job.everyone, &found, &status);
    return found ? status.MPI_SOURCE : MPI_PROC_NULL;
}

int inbox_choose_source(int tag)
{
    return native.must_name_source ? find_sender(tag) : MPI_ANY_SOURCE;
}

static void receive(struct traffic *traffic, struct delivery *delivery, int source)
{
    delivery->task.stage = TASK_ARRIVING;
    PMPI_Irecv(&delivery->message, sizeof delivery->message, MPI_BYTE, source, TAG_MESSAGE,
               job.everyone, traffic_add(traffic, &delivery->task));
}

static void post_usual_receive(struct inbox *inbox)
{
    int source = inbox_choose_source(TAG_MESSAGE);
    inbox->listening = source != MPI_PROC_NULL;
    if (inbox->listening)
        receive(inbox->traffic, &inbox->usual, source);
}

static bool look_past_jam(struct inbox *inbox)
{
    int source = find_sender(TAG_MESSAGE);
    if (source == MPI_PROC_NULL)
        return false;
    receive(inbox->traffic, resize_or_die(NULL, 1, sizeof(struct delivery)), source);
    inbox->others++;
    return inbox->jammed = true;
}

void inbox_listen(struct inbox *inbox)
{
    if (!inbox->senders)
        inbox->senders = allocate_or_die(job.size, sizeof *inbox->senders);
    if (inbox->jammed)
        look_past_jam(inbox);
    else if (!inbox->listening && !inbox->closed)
        post_usual_receive(inbox);
}

bool inbox_note_idleness(struct inbox *inbox)
{
    /* Not in the pass after a message, which is all that a sleeping ghost usually makes. */
    bool was_idle = inbox->idle;
    inbox->idle = true;
    if (!was_idle || !inbox->listening || inbox->jammed || clock_now() < inbox->next_look)
        return false;
    inbox->next_look = clock_now() + LOOK_INTERVAL;
    return look_past_jam(inbox);
}

static bool is_in_turn(const struct inbox *inbox, const struct delivery *delivery)
{
    const struct header *header = &delivery->message.header;
    /* What is too short to bear a number is refused at once. */
    return delivery->size < SHORT_HEADER || header->command == COMMAND_STOP ||
           header->number == inbox->senders[delivery->origin].due;
}

static void park(struct inbox *inbox, struct delivery *delivery)
{
    struct sender *sender = &inbox->senders[delivery->origin];
    if (inbox->others == 0 && (delivery == &inbox->usual || !inbox->listening))
        log_corruption(delivery->origin, "it is out of turn");
    if (delivery == &inbox->usual)
        delivery =
            memcpy(resize_or_die(NULL, 1, sizeof inbox->usual), &inbox->usual, sizeof inbox->usual);
    delivery->next = sender->parked;
    sender->parked = delivery;
}

/* Returns NULL if the sender's next message is not among those parked. */
static struct delivery *unpark(struct inbox *inbox, struct sender *sender)
{
    struct delivery **link = &sender->parked;
    while (*link && !is_in_turn(inbox, *link))
        link = &(*link)->next;
    struct delivery *delivery = *link;
    if (delivery)
        *link = delivery->next;
    return delivery;
}

static int hand_on(struct inbox *inbox, struct delivery *delivery)
{
    struct sender *sender = &inbox->senders[delivery->origin];
    int count = 0;
    for (; delivery; delivery = unpark(inbox, sender), count++) {
        inbox->closed |=
            !inbox->admit(inbox->context, &delivery->message, delivery->size, delivery->origin);
        sender->due++;
        if (delivery != &inbox->usual)
            free(delivery);
    }
    return count;
}

int inbox_take(struct inbox *inbox, struct task *task, const MPI_Status *status)
{
    struct delivery *delivery = (struct delivery *)task;
    bool is_usual = delivery == &inbox->usual;
    delivery->origin = status->MPI_SOURCE;
    PMPI_Get_count(status, MPI_BYTE, &delivery->size);
    if (is_usual)
        inbox->listening = inbox->jammed = inbox->idle = false;
    else
        inbox->others--;
    int count = 0;
    if (is_in_turn(inbox, delivery))
        count = hand_on(inbox, delivery);
    else
        park(inbox, delivery);
    if (is_usual && !inbox->closed)
        post_usual_receive(inbox);
    return count;
}

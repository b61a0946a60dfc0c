#include "ghost/coll_server.h"

#include "coll/round.h"
#include "ghost/traffic.h"
#include "ghost/validate.h"
#include "job/doorbell.h"
#include "stats/stats.h"
#include "util/log.h"

#include <stdlib.h>

struct entry {
    struct entry *next;
    bool convened;
    struct round round;
};

static struct entry *entries;
static int convened;
static bool news; /* some round may be able to move */

static void send_with(struct task *task, const void *data, int64_t bytes, int tag)
{
    task->stage = TASK_PARCEL_OUT;
    PMPI_Isend(data, (int)bytes, MPI_BYTE, task->origin, tag, job.everyone, traffic_add(task));
}

/* A parcel travels whole, as the data of its message. */
static void post(struct address place, int64_t number, struct parcel *parcel)
{
    static struct message message;
    message.header = (struct header){
        .command = COMMAND_PARCEL,
        .action = {.combiner = COMBINE_REPLACE},
        .process = place.process,
        .control = place.control,
        .skip = number,
        .bytes = (int64_t)sizeof *parcel + parcel->bytes,
    };
    bool has_payload = message_has_payload(&message);
    if (!has_payload)
        memcpy(message.tail, parcel, message.header.bytes);
    int ghost = job.processes[place.process].ghost, size = message_size(&message);
    message_number(&message.header, ghost);
    struct task *task = task_new(&message, size, ghost);
    send_with(task, task->message, size, TAG_MESSAGE);
    if (has_payload) {
        task = task_new(&message, size, ghost);
        task->owned = parcel;
        send_with(task, parcel, message.header.bytes, TAG_PARCEL);
    } else {
        free(parcel);
    }
    doorbell_wake(ghost);
    tally.messages++;
}

static struct entry *entry_for(const struct header *header)
{
    news = true;
    struct entry **place = &entries;
    for (; *place; place = &(*place)->next) {
        const struct round *round = &(*place)->round;
        if (round->place.process == header->process && round->place.control == header->control &&
            round->number == header->skip)
            return *place;
    }
    *place = allocate_or_die(1, sizeof **place);
    (*place)->round = (struct round){
        .place = {header->process, header->control}, .number = header->skip, .post = post};
    return *place;
}

void relay_admit(struct task *task)
{
    const struct header *header = &task->message->header;
    if (header->command == COMMAND_CONVENE) {
        entry_for(header)->convened = true;
        convened++;
        task_acknowledge(task, true);
        return;
    }
    task->owned = resize_or_die(NULL, 1, header->bytes);
    if (message_has_payload(task->message)) {
        task->stage = TASK_PARCEL_IN;
        PMPI_Irecv(task->owned, (int)header->bytes, MPI_BYTE, task->origin, TAG_PARCEL,
                   job.everyone, traffic_add(task));
    } else {
        memcpy(task->owned, task->message->tail, header->bytes);
        relay_take_parcel(task);
    }
}

void relay_take_parcel(struct task *task)
{
    const struct header *header = &task->message->header;
    struct parcel *parcel = task->owned;
    const char *fault = screen_parcel(parcel, header);
    if (fault)
        log_corruption(task->origin, fault);
    parcel->sender = task->origin;
    round_receive(&entry_for(header)->round, parcel);
    task->owned = NULL;
    task_free(task);
}

bool relay_step(void)
{
    for (struct entry **place = &entries; news && *place; place = &(*place)->next) {
        struct entry *entry = *place;
        enum round_step step = entry->convened ? round_step(&entry->round) : ROUND_WAITS;
        if (step == ROUND_OVER) {
            *place = entry->next;
            convened--;
            free(entry);
        }
        if (step != ROUND_WAITS)
            return true;
    }
    news = false;
    return false;
}

bool relay_is_waiting(void)
{
    return convened > 0;
}

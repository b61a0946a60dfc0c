#include "ghost/coll_server.h"

#include "ghost/validate.h"
#include "job/doorbell.h"
#include "stats/stats.h"
#include "util/log.h"

#include <stdlib.h>

static void send_with(struct task *task, const void *data, int64_t bytes, int tag)
{
    task->stage = TASK_COLL_OUT;
    PMPI_Isend(data, (int)bytes, MPI_BYTE, task->origin, tag, job.everyone,
               traffic_add(task->traffic, task));
}

/* A coll_msg travels whole, as the data of its message. */
static void post(void *context, struct address place, int64_t number, struct coll_msg *msg)
{
    struct coll_server *server = context;
    int ghost = job.processes[place.process].ghost;
    if (!server->sent)
        server->sent = allocate_or_die(job.size - job.ranks, sizeof *server->sent);
    struct message message;
    message.header = (struct header){
        .command = COMMAND_COLL_MSG,
        .number = server->sent[job_ghost_number(ghost)]++,
        .process = place.process,
        .control = place.control,
        .coll = {number, (int64_t)sizeof *msg + msg->bytes},
    };
    bool has_payload = message_has_payload(&message);
    if (!has_payload)
        memcpy(message.tail, msg, message.header.coll.bytes);
    int size = message_size(&message);
    struct task *task = task_new(server->traffic, &message, size, ghost);
    send_with(task, task->message, size, TAG_MESSAGE);
    if (has_payload) {
        task = task_new(server->traffic, &message, size, ghost);
        task->owned = msg;
        send_with(task, msg, message.header.coll.bytes, TAG_COLL);
    } else {
        free(msg);
    }
    doorbell_wake(ghost);
    stats.messages++;
}

static struct served_round *entry_for(struct coll_server *server, const struct header *header)
{
    server->news = true;
    struct served_round **place = &server->rounds;
    for (; *place; place = &(*place)->next) {
        const struct round *round = &(*place)->round;
        if (round->place.process == header->process && round->place.control == header->control &&
            round->number == header->coll.round)
            return *place;
    }
    *place = allocate_or_die(1, sizeof **place);
    (*place)->round = (struct round){.place = {header->process, header->control},
                                     .number = header->coll.round,
                                     .post = post,
                                     .context = server};
    return *place;
}

void coll_server_admit(struct coll_server *server, struct task *task)
{
    const struct header *header = &task->message->header;
    if (header->command == COMMAND_COLL_START) {
        entry_for(server, header)->started = true;
        server->started++;
        task_acknowledge(task, true);
        return;
    }
    task->owned = resize_or_die(NULL, 1, header->coll.bytes);
    if (message_has_payload(task->message)) {
        task->stage = TASK_COLL_IN;
        PMPI_Irecv(task->owned, (int)header->coll.bytes, MPI_BYTE, task->origin, TAG_COLL,
                   job.everyone, traffic_add(task->traffic, task));
    } else {
        memcpy(task->owned, task->message->tail, header->coll.bytes);
        coll_server_take_msg(server, task);
    }
}

void coll_server_take_msg(struct coll_server *server, struct task *task)
{
    const struct header *header = &task->message->header;
    struct coll_msg *msg = task->owned;
    const char *fault = validate_coll_msg(msg, header);
    if (fault)
        log_corruption(task->origin, fault);
    msg->sender = task->origin;
    round_receive(&entry_for(server, header)->round, msg);
    task->owned = NULL;
    task_free(task);
}

bool coll_server_step(struct coll_server *server)
{
    for (struct served_round **place = &server->rounds; server->news && *place;
         place = &(*place)->next) {
        struct served_round *entry = *place;
        enum round_step step = entry->started ? round_step(&entry->round) : ROUND_WAITS;
        if (step == ROUND_OVER) {
            *place = entry->next;
            server->started--;
            free(entry);
        }
        if (step != ROUND_WAITS)
            return true;
    }
    server->news = false;
    return false;
}

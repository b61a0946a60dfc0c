#include "ghost/rank_server.h"

#include "ghost/batch_apply.h"
#include "ghost/lock_server.h"
#include "ghost/validate.h"
#include "memory/mappings.h"
#include "stats/stats.h"
#include "thread/demand.h"
#include "thread/native_lock.h"
#include "util/log.h"

#include <stdlib.h>

enum { MOST_PAYLOADS = 8 };

/* For the next part of a long operation. */
#define LINGER_FOR_MAIL (30 * MICROSECOND)

/* Each look for an offer polls the MPI library, which delays what the rank is waiting for. So it
 * looks only in some turns, unless it has lately served one. */
enum { TURNS_PER_LOOK = 16, EAGER_TURNS = 1024 };

static void listen(struct rank_server *server)
{
    int source = inbox_choose_source(TAG_OFFER);
    server->is_listening = source != MPI_PROC_NULL;
    if (!server->is_listening)
        return;
    struct task *task = server->spare_count ? server->spares[--server->spare_count]
                                            : task_allocate(sizeof(struct message));
    task->stage = TASK_ARRIVING;
    PMPI_Irecv(task->message, sizeof(struct message), MPI_BYTE, source, TAG_OFFER, job.everyone,
               traffic_add(&server->traffic, task));
}

static void take_arrival(struct rank_server *server, struct task *task, const MPI_Status *status)
{
    int size;
    PMPI_Get_count(status, MPI_BYTE, &size);
    const char *fault = validate_offer(task->message, size, status->MPI_SOURCE);
    if (fault)
        log_corruption(status->MPI_SOURCE, fault);
    struct task **link = &server->unclaimed;
    while (*link)
        link = &(*link)->next;
    task_begin(*link = task, &server->traffic, status->MPI_SOURCE);
    server->is_listening = false;
    server->arrivals++;
}

static void recycle(struct rank_server *server, struct task *task)
{
    task_end(task);
    if (server->spare_count < MOST_SPARE_TASKS)
        server->spares[server->spare_count++] = task;
    else
        free(task);
}

static void retire(struct rank_server *server, struct task *task)
{
    for (struct task **link = &server->reading; task->in_place && *link; link = &(*link)->next) {
        if (*link == task) {
            *link = task->next;
            break;
        }
    }
    recycle(server, task);
    demand_add(&demand.transfers, -1);
}

static void move_on(void *context, struct task *task, const MPI_Status *status)
{
    if (task->stage == TASK_ARRIVING)
        take_arrival(context, task, status);
    else if (task->stage == TASK_RECEIVING)
        task->stage = TASK_READY;
    else
        retire(context, task);
}

static bool may_spoil_a_get(const struct rank_server *server, const struct task *task)
{
    const struct header *header = &task->message->header;
    if (header->command == COMMAND_OPERATE && header->operation.action.op == OP_NO_OP)
        return false;
    for (const struct task *get = server->reading; get; get = get->next)
        if (get->origin == task->origin)
            return true;
    return false;
}

/* The window of an offer that has been recalled may be gone. */
static void validate(struct task *task)
{
    const char *fault = validate_contents(task->message);
    if (fault)
        log_corruption(task->origin, fault);
}

static bool claim(struct rank_server *server, struct task *task)
{
    const struct header *header = &task->message->header;
    if (header->command != COMMAND_LOCK)
        return presence_claim(server->presence, task->origin, header->number);
    /* It waits here unclaimed, and in the lock's queue only once it has gone to the ghost. */
    validate(task);
    if (!lock_server_try(task))
        return false;
    bool is_ours = presence_claim(server->presence, task->origin, header->number);
    if (!is_ours)
        lock_server_undo_try(task);
    return is_ours;
}

static void count_served(struct rank_server *server)
{
    atomic_store_explicit(&server->served, server->served + 1, memory_order_relaxed);
}

static void serve(struct rank_server *server, struct task *task)
{
    enum command command = task->message->header.command;
    validate(task);
    stats.requests++;
    count_served(server);
    demand_add(&demand.transfers, 1);
    if (command == COMMAND_OPERATE) {
        task_resolve(task);
        task->in_place &= !task->payload;
        task_apply(task);
    } else if (command == COMMAND_BATCH) {
        batch_apply(task);
    } else if (command == COMMAND_LOCK) {
        task_acknowledge(task, true);
    } else {
        lock_server_answer(task);
    }
    if (task->in_place) {
        task->next = server->reading;
        server->reading = task;
    }
}

/* Payloads are received in order of arrival, since their tags are reused. */
static void start(struct rank_server *server, struct task *task)
{
    bool has_payload = message_has_payload(task->message);
    if (has_payload && server->payloads == MOST_PAYLOADS)
        return;
    server->payloads += has_payload;
    task_start(task);
}

static bool step(struct rank_server *server)
{
    bool stepped = false;
    for (struct task *task = server->unclaimed; task; task = task->next)
        if (task->stage == TASK_QUEUED)
            start(server, task);
    for (struct task **link = &server->unclaimed; *link;) {
        struct task *task = *link;
        uint32_t number = task->message->header.number;
        uint32_t due = server->presence->claims[task->origin];
        bool is_ready = task->stage == TASK_READY, was_recalled = offer_precedes(number, due);
        if (!is_ready ||
            (!was_recalled && (number != due || native_lock.vetoes ||
                               may_spoil_a_get(server, task) || !claim(server, task)))) {
            link = &task->next;
            continue;
        }
        *link = task->next;
        server->payloads -= task->payload != NULL;
        if (was_recalled)
            recycle(server, task);
        else
            serve(server, task);
        stepped = true;
    }
    return stepped;
}

static enum progress advance_offers(struct rank_server *server)
{
    if (!server->is_listening)
        listen(server);
    bool worked = server->traffic.count && traffic_advance(&server->traffic, move_on, server);
    worked |= server->unclaimed && step(server);
    return worked ? PROGRESS_MADE : PROGRESS_POLLED;
}

static enum progress advance(void *state)
{
    struct rank_server *server = state;
    if (!server->windows && !server->is_draining && server->traffic.count <= server->is_listening)
        return PROGRESS_IDLE;
    if (mailbox_serve(&server->presence->mailbox, server->stripes)) {
        count_served(server);
        return PROGRESS_MADE;
    }
    bool is_due = ++server->turns % TURNS_PER_LOOK == 0 || wait_should_give_way();
    if (is_due && !native_lock_is_progress_thread())
        presence_note_poll(server->presence, progress_time());
    if (!server->presence->takes_offers ||
        !(is_due || server->eager_turns > 0 || server->traffic.count > 1))
        return PROGRESS_IDLE;
    enum progress progress = advance_offers(server);
    server->eager_turns =
        progress == PROGRESS_MADE ? EAGER_TURNS : server->eager_turns - (server->eager_turns > 0);
    return progress;
}

/* In the progress thread, which may find the rank in any call of MPI or in none. */
static bool run_errand(void *state)
{
    struct rank_server *server = state;
    struct mailbox *mailbox = &server->presence->mailbox;
    for (int64_t end = 0; mailbox->is_held && (!end || clock_now() < end); wait_spin()) {
        demand_follow_floating_point_mode();
        if (mailbox_serve(mailbox, server->stripes) || !end)
            end = clock_now() + LINGER_FOR_MAIL;
    }
    return server->presence->is_rung && atomic_exchange(&server->presence->is_rung, false);
}

void rank_server_open(struct rank_server *server, const struct region *own, bool spans_nodes)
{
    if (!server->presence) {
        /* Or the program would gain a descriptor at a moment that timing decides. */
        mappings_prepare();
        server->presence = presence_reach(own->control);
        server->presence->depth_address = (intptr_t)&native_lock.depth;
        server->stripes = own->stripes;
        server->source = (struct progress_source){.state = server, .advance = advance};
        progress_register(&server->source);
        server->errand = (struct thread_errand){&server->presence->alarm, server, run_errand};
        thread_take_errand(&server->errand);
        server->presence->has_thread = stats.thread.state == THREAD_ON;
    }
    server->presence->takes_offers |= spans_nodes && server->presence->has_thread;
    server->windows++;
}

void rank_server_close(struct rank_server *server)
{
    server->windows--;
}

void rank_server_stop(struct rank_server *server)
{
    if (!server->presence)
        return;
    uint32_t offers = 0;
    for (int origin = 0; origin < job.size; origin++)
        offers += server->presence->claims[origin];
    server->is_draining = true;
    WAIT_UNTIL(server->arrivals == offers && !server->unclaimed &&
                   server->traffic.count == server->is_listening,
               stuck_say, MPI_WIN_NULL, WAIT_FOR_END);
    if (server->is_listening) {
        PMPI_Cancel(&server->traffic.requests[0]);
        PMPI_Wait(&server->traffic.requests[0], MPI_STATUS_IGNORE);
        free(server->traffic.tasks[0]);
    }
    while (server->spare_count)
        free(server->spares[--server->spare_count]);
    server->windows = 0;
    progress_deregister(&server->source);
}

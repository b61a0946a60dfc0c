#include "ghost/server.h"

#include "ghost/validate.h"
#include "stats/stats.h"
#include "util/log.h"

/* New messages come before bulky work, but not for ever. */
enum { ARRIVALS_PER_STEP = 32 };

#define LONGEST_IDLE_PASS (5 * MICROSECOND)

bool server_admit(void *context, struct message *message, int size, int origin)
{
    struct server *server = context;
    const char *fault = validate_message(message, size, origin);
    if (fault)
        log_corruption(origin, fault);
    if (message->header.command == COMMAND_STOP)
        return false;
    stats.requests += message->header.command != COMMAND_COLL_MSG;
    struct task *task = task_new(&server->traffic, message, size, origin);
    switch (message->header.command) {
    case COMMAND_OPERATE:
        task_resolve(task);
        /* fall through */
    case COMMAND_BATCH:
        load_note_arrival(&server->load, &server->backlog, task);
        backlog_admit(&server->backlog, task);
        break;
    case COMMAND_COLL_START:
    case COMMAND_COLL_MSG:
        coll_server_admit(&server->collectives, task);
        break;
    default:
        lock_server_admit(&server->locks, task);
    }
    return true;
}

void server_move_on(void *context, struct task *task, const MPI_Status *status)
{
    struct server *server = context;
    if (task->stage == TASK_ARRIVING)
        server->arrivals += inbox_take(&server->inbox, task, status);
    else if (task->stage == TASK_RECEIVING)
        task->stage = TASK_READY;
    else if (task->stage == TASK_COLL_IN)
        coll_server_take_msg(&server->collectives, task);
    else
        backlog_retire(&server->backlog, task);
}

static enum progress advance(void *state)
{
    struct server *server = state;
    int64_t start = job.wants_report ? clock_now() : 0;
    inbox_listen(&server->inbox);
    int before = server->arrivals, listening = server->inbox.listening;
    bool worked = traffic_advance(&server->traffic, server_move_on, server);
    server->has_arrival = server->arrivals != before;
    if (!server->has_arrival || server->arrivals >= ARRIVALS_PER_STEP) {
        server->arrivals = 0;
        worked |= backlog_step(&server->backlog);
        worked |= coll_server_step(&server->collectives);
    }
    worked |= lock_server_step(&server->locks);
    /* A long pass that ended nothing has moved data inside the MPI library. */
    if (start &&
        (worked || (server->traffic.count > listening && clock_now() - start > LONGEST_IDLE_PASS)))
        stats.busy_time += clock_now() - start;
    if (worked || inbox_note_idleness(&server->inbox))
        return PROGRESS_MADE;
    server->load.is_busy = false;
    return PROGRESS_POLLED;
}

void server_init(struct server *server)
{
    *server = (struct server){
        .source = {.state = server, .advance = advance},
        .inbox = {.traffic = &server->traffic, .admit = server_admit, .context = server},
        .collectives = {.traffic = &server->traffic},
    };
}

#include "ghost/server.h"

#include "ghost/validate.h"
#include "stats/stats.h"
#include "target/presence.h"
#include "util/log.h"

/* New messages come before bulky work, but not for ever. */
enum { ARRIVALS_PER_STEP = 32 };

#define LONGEST_IDLE_PASS (5 * MICROSECOND)

/* Linux lets the other process of a shared core run at least this often. */
#define LONGEST_TURN (10 * MILLISECOND)

static struct presence *presence_of(const struct header *header)
{
    return presence_reach(region_find_control(header->process, header->control));
}

static void send_news(const struct server *server, const struct header *header, int origin)
{
#define OF_LOAD(load)                                                                              \
    {                                                                                              \
        {{load, false, false}, {load, false, true}},                                               \
        {                                                                                          \
            {load, true, false},                                                                   \
            {                                                                                      \
                load, true, true                                                                   \
            }                                                                                      \
        }                                                                                          \
    }
    static const struct news all[][2][2] = {OF_LOAD(LOAD_LIGHT), OF_LOAD(LOAD_FAIR),
                                            OF_LOAD(LOAD_HEAVY)};
    struct presence *presence = presence_of(header);
    /* We may have kept the target off its core since we woke. */
    int64_t now = clock_now();
    bool shares_core = now - server->awake_since < LONGEST_TURN;
    bool waits = presence && presence->takes_offers &&
                 presence_is_waiting(presence, shares_core ? server->awake_since : now);
    if (presence && !waits)
        presence->misses++;
    bool leases = presence && !presence->has_paused &&
                  region_find_control(header->process, header->control)->has_native &&
                  (waits || presence_is_in_mpi(presence, header->process)) &&
                  presence_grant_lease(presence, origin);
    /* The origin waits for it, so it has left before we are stopped. */
    MPI_Request request;
    PMPI_Isend(&all[load_level(&server->load)][waits][leases], sizeof(struct news), MPI_BYTE,
               origin, header->tag + NEWS_TAG, job.everyone, &request);
    PMPI_Request_free(&request);
}

static struct presence *presence_or_die(const struct header *header)
{
    struct presence *presence = presence_of(header);
    if (!presence)
        log_fatal("a ghost cannot map the memory of rank %d. Raise ulimit -v and ulimit -n.",
                  job.processes[header->process].rank);
    return presence;
}

static void stand_in_for_target(struct task *task)
{
    const struct header *header = &task->message->header;
    struct presence *presence = presence_or_die(header);
    if (header->command == COMMAND_WAKE) {
        presence->is_rung = true;
        presence_wake_thread(presence);
        task_acknowledge(task, true);
        return;
    }
    task->figure = header->command == COMMAND_REVOKE
                       ? presence_revoke_leases(presence)
                       : presence_recall(presence, task->origin, header->recall.end);
    task_answer(task, &task->figure, sizeof task->figure);
}

static void shelve(struct task *task)
{
    const struct operation_header *operation = &task->message->header.operation;
    struct shelves *shelves = &presence_or_die(&task->message->header)->shelves;
    const struct block *list = (const struct block *)(const void *)task->payload;
    struct list_measure measure;
    if (!layout_measure_list(list, operation->blocks, &measure))
        log_corruption(task->origin, "its list is no datatype's");
    int shelf = shelves_take(shelves, operation->shelf, operation->blocks);
    if (shelf != NO_SHELF) {
        memcpy(shelves_list(shelves, shelf), list, operation->bytes);
        shelves->shelves[shelf].measure = measure;
        shelves->shelves[shelf].blocks = operation->blocks;
    }
    task->figure = shelf;
    task_answer(task, &task->figure, sizeof task->figure);
}

bool server_admit(void *context, struct message *message, int size, int origin)
{
    struct server *server = context;
    const char *fault = validate_message(message, size, origin);
    if (fault)
        log_corruption(origin, fault);
    if (message->header.command == COMMAND_STOP)
        return false;
    stats.requests += message->header.command != COMMAND_COLL_MSG;
    if (message->header.asks_news && message->header.command != COMMAND_COLL_MSG)
        send_news(server, &message->header, origin);
    struct task *task = task_new(&server->traffic, message, size, origin);
    switch (message->header.command) {
    case COMMAND_OPERATE:
        task_resolve(task);
        /* fall through */
    case COMMAND_BATCH:
        load_note_arrival(&server->load, &server->backlog, task);
        backlog_admit(&server->backlog, task);
        break;
    case COMMAND_ASK:
        task_acknowledge(task, true);
        break;
    case COMMAND_SHELVE:
        task_start(task);
        break;
    case COMMAND_RECALL:
    case COMMAND_WAKE:
    case COMMAND_REVOKE:
        stand_in_for_target(task);
        break;
    case COMMAND_COLL_START:
    case COMMAND_COLL_MSG:
        coll_server_admit(&server->collectives, task);
        break;
    default:
        if (message->header.command == COMMAND_UNLOCK && message->header.lock.follows)
            backlog_admit(&server->backlog, task);
        else
            lock_server_admit(&server->locks, task);
    }
    return true;
}

void server_move_on(void *context, struct task *task, const MPI_Status *status)
{
    struct server *server = context;
    if (task->stage == TASK_ARRIVING)
        server->arrivals += inbox_take(&server->inbox, task, status);
    else if (task->stage == TASK_RECEIVING && task->message->header.command == COMMAND_SHELVE)
        shelve(task);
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

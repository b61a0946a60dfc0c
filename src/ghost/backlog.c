#include "ghost/backlog.h"

#include "node/log.h"

/* How many started tasks, with up to two staging buffers each, an origin may have. Past BUSY in
 * all it is one, so that origins that are slow to take their answers do not crowd out the rest. */
enum { SHARE = 4, BUSY = 64, MOST_STARTED = 512 };

struct client {
    struct task *first, *last; /* not yet applied, in order of arrival */
    struct task *unstarted;    /* the first of them that is not */
    int started;
    struct client *next_in_turn;
};

static struct client *clients;                /* by process */
static struct client *first_turn, *last_turn; /* those with a queue */
static int turns, started;

static void take_last_turn(struct client *client)
{
    client->next_in_turn = NULL;
    *(first_turn ? &last_turn->next_in_turn : &first_turn) = client;
    last_turn = client;
    turns++;
}

/* Accumulates from one origin to the same place keep their order. */
static bool must_follow(const struct client *client, const struct header *header)
{
    if (!header->action.atomic || header->unordered)
        return false;
    for (const struct task *task = client->first; task; task = task->next) {
        const struct header *earlier = &task->message.header;
        if (earlier->action.atomic && earlier->process == header->process &&
            earlier->control == header->control && earlier->low < header->high &&
            header->low < earlier->high)
            return true;
    }
    return false;
}

void backlog_admit(struct task *task)
{
    if (!clients)
        clients = allocate_or_die(job.size, sizeof *clients);
    struct client *client = &clients[task->origin];
    if (!task_is_bulky(task) && !must_follow(client, &task->message.header)) {
        task_finish(task);
        return;
    }
    if (!client->first)
        take_last_turn(client);
    *(client->first ? &client->last->next : &client->first) = task;
    client->last = task;
    if (!client->unstarted)
        client->unstarted = task;
}

static bool step(struct client *client)
{
    struct task *task = client->first;
    if (task->stage == TASK_READY) {
        client->first = task->next;
        task_finish(task);
        return true;
    }
    task = client->unstarted;
    if (!task || started == MOST_STARTED || client->started >= (started < BUSY ? SHARE : 1))
        return false;
    client->unstarted = task->next;
    client->started++;
    started++;
    task->counted = true;
    task_start(task);
    return true;
}

bool backlog_step(void)
{
    bool stepped = false;
    for (int left = turns; left > 0 && !stepped; left--) {
        struct client *client = first_turn;
        first_turn = client->next_in_turn;
        turns--;
        stepped = step(client);
        if (client->first)
            take_last_turn(client);
    }
    return stepped;
}

void backlog_retire(struct task *task)
{
    if (task->counted) {
        clients[task->origin].started--;
        started--;
    }
    task_free(task);
}

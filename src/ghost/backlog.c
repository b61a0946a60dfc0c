#include "ghost/backlog.h"

#include "ghost/batch_apply.h"
#include "ghost/lock_server.h"
#include "util/log.h"

#include <assert.h>

/* How many started tasks, with up to two staging buffers each, an origin may have in one priority.
 * Past BUSY in all it is one, so that origins that are slow to take their answers do not crowd out
 * the rest. */
enum { SHARE = CHUNKS_STARTED, BUSY = 64, MOST_STARTED = 512 };

/* Urgent work goes first, but not for ever. */
enum { URGENT_STEPS_IN_A_ROW = 16 };

static struct priority *priority_of(struct backlog *backlog, const struct task *task)
{
    struct priority *priority = task->message->header.urgent ? &backlog->urgent : &backlog->normal;
    if (!priority->clients)
        priority->clients = allocate_or_die(job.size, sizeof *priority->clients);
    return priority;
}

static void take_last_turn(struct priority *priority, struct client *client)
{
    client->next_in_turn = NULL;
    *(priority->first_turn ? &priority->last_turn->next_in_turn : &priority->first_turn) = client;
    priority->last_turn = client;
    priority->turns++;
}

static bool is_batch(const struct task *task)
{
    return task->message->header.command == COMMAND_BATCH;
}

static bool is_unlock(const struct task *task)
{
    return task->message->header.command == COMMAND_UNLOCK;
}

static bool conflict(const struct task *earlier, const struct task *later)
{
    if (is_unlock(earlier) || is_unlock(later))
        return is_unlock(later);
    if (is_batch(later))
        return is_batch(earlier) || batch_conflicts(later->message, &earlier->footprint, false);
    return is_batch(earlier) ? batch_conflicts(earlier->message, &later->footprint, false)
                             : footprints_conflict(&earlier->footprint, &later->footprint);
}

/* Counted writes keep their order wherever they go. */
static bool must_follow(const struct client *client, const struct task *task)
{
    bool counted = task->message->header.counted;
    for (const struct task *earlier = client->first; earlier; earlier = earlier->next)
        if ((counted && earlier->message->header.counted) || conflict(earlier, task))
            return true;
    return false;
}

static bool would_spoil_a_get(const struct client *client, const struct task *task)
{
    for (const struct task *get = is_unlock(task) ? NULL : client->reading; get; get = get->next)
        if (is_batch(task)
                ? batch_conflicts(task->message, &get->footprint, true)
                : task->footprint.writes && footprints_conflict(&get->footprint, &task->footprint))
            return true;
    return false;
}

static bool reads_in_place(const struct task *task)
{
    return task->in_place && task->message->header.operation.action.fetches;
}

/* Returns whether the task has been answered. */
static bool carry_on(struct task *task)
{
    if (is_unlock(task))
        lock_server_answer(task);
    else if (is_batch(task))
        batch_apply(task);
    else
        return task_apply(task);
    return true;
}

void backlog_admit(struct backlog *backlog, struct task *task)
{
    struct priority *priority = priority_of(backlog, task);
    struct client *client = &priority->clients[task->origin];
    if (!task_is_bulky(task) && !must_follow(client, task) && !would_spoil_a_get(client, task)) {
        while (!carry_on(task))
            continue;
        return;
    }
    if (!client->first)
        take_last_turn(priority, client);
    *(client->first ? &client->last->next : &client->first) = task;
    client->last = task;
    if (!client->unstarted)
        client->unstarted = task;
}

/* A put in place writes as soon as it is started. */
static bool would_overtake(const struct client *client, const struct task *task)
{
    if (!task->in_place || !task->footprint.writes)
        return false;
    for (const struct task *earlier = client->first; earlier != task; earlier = earlier->next)
        if (conflict(earlier, task))
            return true;
    return would_spoil_a_get(client, task);
}

static void dequeue(struct client *client, struct task *task)
{
    assert(task == client->first && task != client->unstarted);
    client->first = task->next;
    if (reads_in_place(task)) {
        task->next = client->reading;
        client->reading = task;
    }
}

static bool step(struct priority *priority, struct client *client)
{
    struct task *task = client->first;
    if (task->stage == TASK_READY && !would_spoil_a_get(client, task)) {
        if (carry_on(task))
            dequeue(client, task);
        return true;
    }
    task = client->unstarted;
    if (!task || priority->started == MOST_STARTED ||
        client->started >= (priority->started < BUSY ? SHARE : 1) || would_overtake(client, task))
        return false;
    client->unstarted = task->next;
    /* A get in place takes nothing of ours. */
    task->has_share = !reads_in_place(task);
    client->started += task->has_share;
    priority->started += task->has_share;
    task_start(task);
    return true;
}

static bool step_priority(struct priority *priority)
{
    bool stepped = false;
    for (int left = priority->turns; left > 0 && !stepped; left--) {
        struct client *client = priority->first_turn;
        priority->first_turn = client->next_in_turn;
        priority->turns--;
        stepped = step(priority, client);
        if (client->first)
            take_last_turn(priority, client);
    }
    return stepped;
}

bool backlog_step(struct backlog *backlog)
{
    if (backlog->urgent_in_a_row < URGENT_STEPS_IN_A_ROW && step_priority(&backlog->urgent)) {
        backlog->urgent_in_a_row++;
        return true;
    }
    backlog->urgent_in_a_row = 0;
    return step_priority(&backlog->normal) || step_priority(&backlog->urgent);
}

static bool has_others(const struct priority *priority, int origin)
{
    return priority->turns > 0 && priority->turns > (priority->clients[origin].first != NULL);
}

bool backlog_has_others(struct backlog *backlog, int origin)
{
    return has_others(&backlog->normal, origin) || has_others(&backlog->urgent, origin);
}

void backlog_retire(struct backlog *backlog, struct task *task)
{
    if (task->has_share) {
        struct priority *priority = priority_of(backlog, task);
        assert(priority->clients[task->origin].started > 0);
        priority->clients[task->origin].started--;
        priority->started--;
    }
    if (reads_in_place(task)) {
        struct task **link = &priority_of(backlog, task)->clients[task->origin].reading;
        while (*link != task)
            link = &(*link)->next;
        *link = task->next;
    }
    task_free(task);
}

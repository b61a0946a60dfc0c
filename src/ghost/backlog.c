#include "ghost/backlog.h"

#include "ghost/records.h"
#include "node/log.h"

/* How many started tasks, with up to two staging buffers each, an origin may have in one class.
 * Past BUSY in all it is one, so that origins that are slow to take their answers do not crowd out
 * the rest. */
enum { SHARE = CHUNKS_STARTED, BUSY = 64, MOST_STARTED = 512 };

/* Urgent work goes first, but not for ever. */
enum { URGENT_STEPS_IN_A_ROW = 16 };

struct client {
    struct task *first, *last; /* not yet applied, in order of arrival */
    struct task *unstarted;    /* the first of them that is not */
    int started;
    struct client *next_in_turn;
};

static struct class
{
    struct client *clients;                /* by process */
    struct client *first_turn, *last_turn; /* those with a queue */
    int turns, started;
} classes[2]; /* normal, then urgent */

static struct class *class_of(const struct task *task)
{
    struct class *class = &classes[task->message->header.urgent];
    if (!class->clients)
        class->clients = allocate_or_die(job.size, sizeof *class->clients);
    return class;
}

static void take_last_turn(struct class *class, struct client *client)
{
    client->next_in_turn = NULL;
    *(class->first_turn ? &class->last_turn->next_in_turn : &class->first_turn) = client;
    class->last_turn = client;
    class->turns++;
}

static bool touch_same_memory(const struct header *first, const struct header *second)
{
    return first->process == second->process && first->control == second->control &&
           first->low < second->high && second->low < first->high;
}

/* Counted writes from one origin keep their order, and so do its accumulates to the same place. */
static bool keep_order(struct message *earlier, struct message *later)
{
    const struct header *first = &earlier->header, *second = &later->header;
    if (first->counted && second->counted)
        return true;
    if (second->command == COMMAND_BATCH)
        return first->command == COMMAND_BATCH ||
               (first->action.atomic && !first->unordered && records_overlap(later, first));
    if (!second->action.atomic || second->unordered)
        return false;
    if (first->command == COMMAND_BATCH)
        return records_overlap(earlier, second);
    return first->action.atomic && touch_same_memory(first, second);
}

static bool must_follow(const struct client *client, struct message *message)
{
    for (const struct task *task = client->first; task; task = task->next)
        if (keep_order(task->message, message))
            return true;
    return false;
}

/* Returns whether the task has been answered. */
static bool carry_on(struct task *task)
{
    if (task->message->header.command != COMMAND_BATCH)
        return task_apply(task);
    records_apply(task);
    return true;
}

void backlog_admit(struct task *task)
{
    struct class *class = class_of(task);
    struct client *client = &class->clients[task->origin];
    if (!task_is_bulky(task) && !must_follow(client, task->message)) {
        while (!carry_on(task))
            continue;
        return;
    }
    if (!client->first)
        take_last_turn(class, client);
    *(client->first ? &client->last->next : &client->first) = task;
    client->last = task;
    if (!client->unstarted)
        client->unstarted = task;
}

/* A put in place writes as soon as it is started, which must not be before an earlier counted write
 * to the same place. Its later chunks follow the first. */
static bool would_overwrite(const struct client *client, const struct task *task)
{
    const struct header *header = &task->message->header;
    if (!task->in_place || !header->counted || header->skip > 0)
        return false;
    for (const struct task *earlier = client->first; earlier != task; earlier = earlier->next) {
        const struct header *other = &earlier->message->header;
        if (other->counted &&
            (other->command == COMMAND_BATCH || other->others || touch_same_memory(other, header)))
            return true;
    }
    return false;
}

static bool step(struct class *class, struct client *client)
{
    struct task *task = client->first;
    if (task->stage == TASK_READY) {
        if (carry_on(task))
            client->first = task->next;
        return true;
    }
    task = client->unstarted;
    if (!task || class->started == MOST_STARTED ||
        client->started >= (class->started < BUSY ? SHARE : 1) || would_overwrite(client, task))
        return false;
    client->unstarted = task->next;
    /* A get in place takes nothing of ours. */
    task->has_share = !task->in_place || !task->message->header.action.fetches;
    client->started += task->has_share;
    class->started += task->has_share;
    task_start(task);
    return true;
}

static bool step_class(struct class *class)
{
    bool stepped = false;
    for (int left = class->turns; left > 0 && !stepped; left--) {
        struct client *client = class->first_turn;
        class->first_turn = client->next_in_turn;
        class->turns--;
        stepped = step(class, client);
        if (client->first)
            take_last_turn(class, client);
    }
    return stepped;
}

bool backlog_step(void)
{
    static int in_a_row;
    if (in_a_row < URGENT_STEPS_IN_A_ROW && step_class(&classes[true])) {
        in_a_row++;
        return true;
    }
    in_a_row = 0;
    return step_class(&classes[false]) || step_class(&classes[true]);
}

bool backlog_has_others(int origin)
{
    for (const struct class *class = classes; class < classes + COUNT_OF(classes); class ++)
        if (class->turns > 0 && class->turns > (class->clients[origin].first != NULL))
            return true;
    return false;
}

void backlog_retire(struct task *task)
{
    if (task->has_share) {
        class_of(task)->clients[task->origin].started--;
        class_of(task)->started--;
    }
    task_free(task);
}

#include "ghost/backlog.h"

#include "ghost/batch_apply.h"
#include "util/log.h"

/* How many started tasks, with up to two staging buffers each, an origin may have in one class.
 * Past BUSY in all it is one, so that origins that are slow to take their answers do not crowd out
 * the rest. */
enum { SHARE = CHUNKS_STARTED, BUSY = 64, MOST_STARTED = 512 };

/* Urgent work goes first, but not for ever. */
enum { URGENT_STEPS_IN_A_ROW = 16 };

struct client {
    struct task *first, *last; /* not yet applied, in order of arrival */
    struct task *unstarted;    /* the first of them that is not */
    struct task *reading;      /* gets whose answers are still leaving from the window itself */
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

static bool is_batch(const struct task *task)
{
    return task->message->header.command == COMMAND_BATCH;
}

static bool conflict(const struct task *earlier, const struct task *later)
{
    if (is_batch(later))
        return is_batch(earlier) || records_conflict(later->message, &earlier->footprint, false);
    return is_batch(earlier) ? records_conflict(earlier->message, &later->footprint, false)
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
    for (const struct task *get = client->reading; get; get = get->next)
        if (is_batch(task)
                ? records_conflict(task->message, &get->footprint, true)
                : task->footprint.writes && footprints_conflict(&get->footprint, &task->footprint))
            return true;
    return false;
}

static bool reads_in_place(const struct task *task)
{
    return task->in_place && task->message->header.action.fetches;
}

/* Returns whether the task has been answered. */
static bool carry_on(struct task *task)
{
    if (!is_batch(task))
        return task_apply(task);
    records_apply(task);
    return true;
}

void backlog_admit(struct task *task)
{
    struct class *class = class_of(task);
    struct client *client = &class->clients[task->origin];
    if (!task_is_bulky(task) && !must_follow(client, task) && !would_spoil_a_get(client, task)) {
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
    client->first = task->next;
    if (reads_in_place(task)) {
        task->next = client->reading;
        client->reading = task;
    }
}

static bool step(struct class *class, struct client *client)
{
    struct task *task = client->first;
    if (task->stage == TASK_READY && !would_spoil_a_get(client, task)) {
        if (carry_on(task))
            dequeue(client, task);
        return true;
    }
    task = client->unstarted;
    if (!task || class->started == MOST_STARTED ||
        client->started >= (class->started < BUSY ? SHARE : 1) || would_overtake(client, task))
        return false;
    client->unstarted = task->next;
    /* A get in place takes nothing of ours. */
    task->has_share = !reads_in_place(task);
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
    if (reads_in_place(task)) {
        struct task **link = &class_of(task)->clients[task->origin].reading;
        while (*link != task)
            link = &(*link)->next;
        *link = task->next;
    }
    task_free(task);
}

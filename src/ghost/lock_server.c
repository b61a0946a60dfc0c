#include "ghost/lock_server.h"

#include "job/doorbell.h"
#include "target/lock_holder.h"

static struct task *waiters;

static struct turnstile *turnstile_of(const struct task *task)
{
    return &task->region.control->turnstile;
}

static enum entrant entrant_of(const struct task *task)
{
    return (enum entrant)task->message->header.skip;
}

static void open_lock(struct task *task, int index)
{
    struct recipient lock = message_lock(task->message, index);
    task_open(&task->region, lock.process, lock.control);
}

static void try_each(struct task *task)
{
    struct header *header = &task->message->header;
    for (task->taken = 0; task->taken < message_lock_count(header); task->taken++) {
        open_lock(task, task->taken);
        if (!turnstile_try(turnstile_of(task), entrant_of(task)))
            break;
        keeper_note(task->region.control, entrant_of(task), task->origin);
    }
    header->bytes = 0; /* for the report, which counts only a program's data */
    task_answer(task, &task->taken, sizeof task->taken);
}

/* Those who wait for a lock do so in its rank's own ghost. */
static void release_each(struct task *task)
{
    for (int i = 0; i < message_lock_count(&task->message->header); i++) {
        open_lock(task, i);
        int ghost = job.processes[task->region.control->owner].ghost;
        keeper_forget(task->region.control, entrant_of(task));
        if (turnstile_depart(turnstile_of(task), entrant_of(task)) && ghost != job.self)
            doorbell_ring(ghost);
    }
    task_acknowledge(task, true);
}

void porter_admit(struct task *task)
{
    switch (task->message->header.command) {
    case COMMAND_TRY:
        try_each(task);
        break;
    case COMMAND_UNLOCK:
        release_each(task);
        break;
    default:
        open_lock(task, 0);
        task->ticket = turnstile_arrive(turnstile_of(task), entrant_of(task));
        turnstile_of(task)->remote_waiters++;
        task->wait = (struct wait){0};
        task->in_the_way_since = 0;
        task->next = waiters;
        waiters = task;
    }
}

bool porter_step(void)
{
    bool stepped = false;
    for (struct task **link = &waiters; *link;) {
        struct task *task = *link;
        if (turnstile_is_turn_of(turnstile_of(task), task->ticket, entrant_of(task))) {
            *link = task->next;
            turnstile_of(task)->remote_waiters--;
            keeper_note(task->region.control, entrant_of(task), task->origin);
            task_acknowledge(task, true);
            stepped = true;
        } else {
            stepped |= turnstile_give_way(turnstile_of(task), &task->ticket, entrant_of(task),
                                          &task->in_the_way_since);
            if (stuck_is_due(&task->wait))
                keeper_explain(&task->wait, MPI_WIN_NULL, task->region.control, entrant_of(task),
                               task->origin);
            link = &task->next;
        }
    }
    return stepped;
}

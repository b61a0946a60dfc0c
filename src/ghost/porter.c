#include "ghost/porter.h"

static struct task *waiters;

static struct turnstile *turnstile_of(const struct task *task)
{
    return &task->region.control->turnstile;
}

static enum entrant entrant_of(const struct task *task)
{
    return (enum entrant)task->message->header.skip;
}

void porter_admit(struct task *task)
{
    struct turnstile *turnstile = turnstile_of(task);
    switch (task->message->header.command) {
    case COMMAND_TRY:
        task_acknowledge(task, turnstile_try(turnstile, entrant_of(task)));
        break;
    case COMMAND_UNLOCK:
        turnstile_depart(turnstile, entrant_of(task));
        task_acknowledge(task, true);
        break;
    default:
        task->ticket = turnstile_arrive(turnstile, entrant_of(task));
        turnstile->remote_waiters++;
        task->next = waiters;
        waiters = task;
    }
}

bool porter_step(void)
{
    bool stepped = false;
    for (struct task **link = &waiters; *link;) {
        struct task *task = *link;
        if (turnstile_enter(turnstile_of(task), task->ticket, entrant_of(task))) {
            *link = task->next;
            turnstile_of(task)->remote_waiters--;
            task_acknowledge(task, true);
            stepped = true;
        } else {
            link = &task->next;
        }
    }
    return stepped;
}

#include "ghost/porter.h"

#include "win/keeper.h"

static struct task *waiters;

static struct turnstile *turnstile_of(const struct task *task)
{
    return &task->region.control->turnstile;
}

static enum entrant entrant_of(const struct task *task)
{
    return (enum entrant)task->message->header.skip;
}

static void answer(struct task *task, bool granted)
{
    if (granted)
        keeper_note(task->region.control, entrant_of(task), task->origin);
    task_acknowledge(task, granted);
}

void porter_admit(struct task *task)
{
    struct turnstile *turnstile = turnstile_of(task);
    switch (task->message->header.command) {
    case COMMAND_TRY:
        answer(task, turnstile_try(turnstile, entrant_of(task)));
        break;
    case COMMAND_UNLOCK:
        turnstile_depart(turnstile, entrant_of(task));
        task_acknowledge(task, true);
        break;
    default:
        task->ticket = turnstile_arrive(turnstile, entrant_of(task));
        turnstile->remote_waiters++;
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
        if (turnstile_enter(turnstile_of(task), task->ticket, entrant_of(task))) {
            *link = task->next;
            turnstile_of(task)->remote_waiters--;
            answer(task, true);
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

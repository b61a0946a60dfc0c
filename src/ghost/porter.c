#include "ghost/porter.h"

static struct task *waiters;

static struct turnstile *turnstile_of(const struct task *task)
{
    return &task->region.control->turnstile;
}

static bool is_exclusive(const struct task *task)
{
    return task->message->header.command == COMMAND_LOCK_EXCLUSIVE ||
           task->message->header.command == COMMAND_TRY_EXCLUSIVE ||
           task->message->header.command == COMMAND_UNLOCK_EXCLUSIVE;
}

void porter_admit(struct task *task)
{
    struct turnstile *turnstile = turnstile_of(task);
    switch (task->message->header.command) {
    case COMMAND_TRY_SHARED:
    case COMMAND_TRY_EXCLUSIVE:
        task_acknowledge(task, turnstile_try(turnstile, is_exclusive(task)));
        break;
    case COMMAND_UNLOCK_SHARED:
    case COMMAND_UNLOCK_EXCLUSIVE:
        turnstile_depart(turnstile, is_exclusive(task));
        task_acknowledge(task, true);
        break;
    default:
        task->ticket = turnstile_arrive(turnstile, is_exclusive(task));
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
        if (turnstile_admits(turnstile_of(task), task->ticket, is_exclusive(task))) {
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

#include "ghost/lock_server.h"

#include "job/doorbell.h"
#include "target/lock_holder.h"

static struct win_lock *win_lock_of(const struct task *task)
{
    return &task->region.control->win_lock;
}

static enum lock_mode mode_of(const struct task *task)
{
    return (enum lock_mode)task->message->header.lock.mode;
}

static void open_lock(struct task *task, int index)
{
    struct recipient lock = message_lock(task->message, index);
    task_open(&task->region, lock.process, lock.control);
}

static void try_each(struct task *task)
{
    for (task->taken = 0; task->taken <= task->message->header.lock.others; task->taken++) {
        open_lock(task, task->taken);
        if (!win_lock_try(win_lock_of(task), mode_of(task)))
            break;
        lock_holder_note(task->region.control, mode_of(task), task->origin);
    }
    task_answer(task, &task->taken, sizeof task->taken);
}

/* Those who wait for a lock do so in its rank's own ghost. */
static void release_each(struct task *task)
{
    for (int i = 0; i <= task->message->header.lock.others; i++) {
        open_lock(task, i);
        int ghost = job.processes[task->region.control->owner].ghost;
        lock_holder_forget(task->region.control, mode_of(task));
        if (win_lock_release(win_lock_of(task), mode_of(task)) && ghost != job.self)
            doorbell_ring(ghost);
    }
    task_acknowledge(task, true);
}

void lock_server_admit(struct lock_server *server, struct task *task)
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
        task->ticket = win_lock_enqueue(win_lock_of(task), mode_of(task));
        win_lock_of(task)->remote_waiters++;
        task->stuck = (struct stuck){0};
        task->in_the_way_since = 0;
        task->next = server->waiters;
        server->waiters = task;
    }
}

bool lock_server_step(struct lock_server *server)
{
    bool stepped = false;
    for (struct task **link = &server->waiters; *link;) {
        struct task *task = *link;
        if (win_lock_is_turn_of(win_lock_of(task), task->ticket, mode_of(task))) {
            *link = task->next;
            win_lock_of(task)->remote_waiters--;
            lock_holder_note(task->region.control, mode_of(task), task->origin);
            task_acknowledge(task, true);
            stepped = true;
        } else {
            stepped |= win_lock_give_way(win_lock_of(task), &task->ticket, mode_of(task),
                                         &task->in_the_way_since);
            if (stuck_is_due(&task->stuck))
                lock_holder_explain(&task->stuck, MPI_WIN_NULL, task->region.control, mode_of(task),
                                    task->origin);
            link = &task->next;
        }
    }
    return stepped;
}

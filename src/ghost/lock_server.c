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

static bool try_one(struct task *task, int index)
{
    open_lock(task, index);
    bool taken = win_lock_try(win_lock_of(task), mode_of(task));
    if (taken)
        lock_holder_note(task->region.control, mode_of(task), task->origin);
    return taken;
}

/* Those who wait for a lock do so in its rank's own ghost. */
void lock_server_release(struct control *control, enum lock_mode mode)
{
    int ghost = job.processes[control->owner].ghost;
    lock_holder_forget(control, mode);
    if (win_lock_release(&control->win_lock, mode) && ghost != job.self)
        doorbell_ring(ghost);
}

static void release_one(struct task *task, int index)
{
    open_lock(task, index);
    lock_server_release(task->region.control, mode_of(task));
}

bool lock_server_try(struct task *task)
{
    return try_one(task, 0);
}

void lock_server_undo_try(struct task *task)
{
    release_one(task, 0);
}

void lock_server_answer(struct task *task)
{
    const struct header *header = &task->message->header;
    if (header->command == COMMAND_TRY) {
        for (task->taken = 0; task->taken <= header->lock.others && try_one(task, task->taken);)
            task->taken++;
        task_answer(task, &task->taken, sizeof task->taken);
        return;
    }
    for (int i = 0; i <= header->lock.others; i++)
        release_one(task, i);
    task_acknowledge(task, true);
}

void lock_server_admit(struct lock_server *server, struct task *task)
{
    if (task->message->header.command != COMMAND_LOCK) {
        lock_server_answer(task);
        return;
    }
    open_lock(task, 0);
    task->ticket = win_lock_enqueue(win_lock_of(task), mode_of(task));
    win_lock_of(task)->remote_waiters++;
    task->stuck = (struct stuck){0};
    task->in_the_way_since = 0;
    task->next = server->waiters;
    server->waiters = task;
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

#include "ghost/dispatch.h"

#include "ghost/backlog.h"
#include "ghost/coll_server.h"
#include "ghost/load.h"
#include "ghost/lock_server.h"
#include "ghost/validate.h"
#include "stats/stats.h"
#include "util/log.h"

static void hand_over(struct task *task)
{
    const struct header *header = &task->message->header;
    switch (header->command) {
    case COMMAND_OPERATE:
        task_resolve(task);
        /* fall through */
    case COMMAND_BATCH:
        pressure_note_arrival(task);
        backlog_admit(task);
        break;
    case COMMAND_CONVENE:
    case COMMAND_PARCEL:
        relay_admit(task);
        break;
    default:
        porter_admit(task);
    }
}

bool dispatch_admit(struct message *message, int size, int origin)
{
    const char *fault = screen_message(message, size, origin);
    if (fault)
        log_corruption(origin, fault);
    if (message->header.command == COMMAND_STOP)
        return false;
    tally.requests += message->header.command != COMMAND_PARCEL;
    hand_over(task_new(message, size, origin));
    return true;
}

void dispatch_move_on(struct task *task)
{
    if (task->stage == TASK_RECEIVING)
        task->stage = TASK_READY;
    else if (task->stage == TASK_PARCEL_IN)
        relay_take_parcel(task);
    else
        backlog_retire(task);
}

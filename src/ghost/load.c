#include "ghost/load.h"

#include "ghost/backlog.h"

/* The share of recent messages that found another origin's work ahead of them. One busy origin
 * gains nothing by moving, so its own work does not count. */
enum { WHOLE = 1024, HEAVY = WHOLE / 4, LIGHT = WHOLE / 16, MEMORY = 16 };

static int share;
static int previous = NO_PROCESS; /* the origin of the last message, unless we have idled since */

void pressure_note_arrival(const struct task *task)
{
    static const uint8_t loads[] = {LOAD_LIGHT, LOAD_FAIR, LOAD_HEAVY};
    bool queued =
        (previous != NO_PROCESS && previous != task->origin) || backlog_has_others(task->origin);
    share += ((queued ? WHOLE : 0) - share) / MEMORY;
    previous = task->origin;
    const struct header *header = &task->message->header;
    if (!header->asks_load)
        return;
    /* The origin waits for it, so it has left before we are stopped. */
    MPI_Request request;
    PMPI_Isend(&loads[(share >= LIGHT) + (share >= HEAVY)], 1, MPI_BYTE, task->origin,
               header->tag + 1, job.everyone, &request);
    PMPI_Request_free(&request);
}

void pressure_note_idleness(void)
{
    previous = NO_PROCESS;
}

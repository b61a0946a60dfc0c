#include "ghost/load.h"

/* Levels of the meter's share. One busy origin gains nothing by moving, so its own work does not
 * count. */
enum { WHOLE = 1024, HEAVY = WHOLE / 4, LIGHT = WHOLE / 16, MEMORY = 16 };

void load_note_arrival(struct load_meter *meter, struct backlog *backlog, const struct task *task)
{
    static const uint8_t loads[] = {LOAD_LIGHT, LOAD_FAIR, LOAD_HEAVY};
    bool queued = (meter->is_busy && meter->previous != task->origin) ||
                  backlog_has_others(backlog, task->origin);
    meter->share += ((queued ? WHOLE : 0) - meter->share) / MEMORY;
    meter->previous = task->origin;
    meter->is_busy = true;
    const struct header *header = &task->message->header;
    if (!header->asks_load)
        return;
    /* The origin waits for it, so it has left before we are stopped. */
    MPI_Request request;
    PMPI_Isend(&loads[(meter->share >= LIGHT) + (meter->share >= HEAVY)], 1, MPI_BYTE, task->origin,
               header->tag + LOAD_TAG, job.everyone, &request);
    PMPI_Request_free(&request);
}

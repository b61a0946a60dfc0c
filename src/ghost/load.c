#include "ghost/load.h"

/* Levels of the meter's share. One busy origin gains nothing by moving, so its own work does not
 * count. */
enum { WHOLE = 1024, HEAVY = WHOLE / 4, LIGHT = WHOLE / 16, MEMORY = 16 };

void load_note_arrival(struct load_meter *meter, struct backlog *backlog, const struct task *task)
{
    bool queued = (meter->is_busy && meter->previous != task->origin) ||
                  backlog_has_others(backlog, task->origin);
    meter->share += ((queued ? WHOLE : 0) - meter->share) / MEMORY;
    meter->previous = task->origin;
    meter->is_busy = true;
}

enum load load_level(const struct load_meter *meter)
{
    return meter->share >= HEAVY ? LOAD_HEAVY : meter->share >= LIGHT ? LOAD_FAIR : LOAD_LIGHT;
}

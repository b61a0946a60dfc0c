#include "job/stuck.h"

#include "job/job.h"
#include "util/base.h"
#include "util/host_id.h"
#include "util/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

bool stuck_look_at_clock(struct stuck *stuck)
{
    int64_t now = clock_now();
    if (!stuck->began)
        stuck->began = now;
    if (now - stuck->began < larger(settings.stuck_time, 2 * stuck->told))
        return false;
    stuck->told = now - stuck->began;
    return true;
}

void stuck_say(const struct stuck *stuck, MPI_Win window, const char *format, ...)
{
    char who[32], what[256], name[MPI_MAX_OBJECT_NAME] = "";
    if (!job.active)
        snprintf(who, sizeof who, "process %d", job.self);
    else if (job_is_ghost(job.self))
        snprintf(who, sizeof who, "a ghost");
    else
        snprintf(who, sizeof who, "rank %d", job.processes[job.self].rank);
    if (window != MPI_WIN_NULL)
        PMPI_Win_get_name(window, name, &(int){0});
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    log_message("%s (pid %d on %s) has waited %.1f s%s%s%s for %s.", who, getpid(), host_name(),
                (double)stuck->told / SECOND, *name ? " in window \"" : "", name, *name ? "\"" : "",
                what);
}

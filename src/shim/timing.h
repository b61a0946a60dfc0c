/* Times the calls in which a program waits for RMA, for the report and the trace. Callers do not
 * hold the global lock. */
#ifndef SHIM_TIMING_H
#define SHIM_TIMING_H

#include "stats/stats.h"
#include "stats/trace.h"
#include "util/global_lock.h"

/* Returns 0 if nobody wants to know. */
static inline int64_t timing_begin(void)
{
    return job.wants_report || job.wants_trace ? clock_now() : 0;
}

/* `window` may be MPI_WIN_NULL. Returns `error`. */
static inline int timing_end(int64_t start, MPI_Win window, const char *function, int error)
{
    if (!start)
        return error;
    global_lock();
    stats_wait(stats_find_window(window), clock_now() - start);
    global_unlock();
    trace_record((struct event){.name = function, .start = start, .kind = EVENT_WAIT});
    return error;
}

#endif

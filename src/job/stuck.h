/* Says what a wait is for, once it has lasted for WRAITH_STUCK_SECONDS. */
#ifndef JOB_STUCK_H
#define JOB_STUCK_H

#include "job/settings.h"

#include <mpi.h>

/* Start it zeroed. */
struct stuck {
    int64_t began;
    int64_t told; /* how long the wait had lasted at the last message */
};

bool stuck_look_at_clock(struct stuck *stuck);

/* Returns true after the time that is set, and again whenever the wait has doubled. */
static inline bool stuck_is_due(struct stuck *stuck)
{
    return settings.stuck_time > 0 && stuck_look_at_clock(stuck);
}

/* The text completes "has waited for". `window` may be MPI_WIN_NULL. */
void stuck_say(const struct stuck *stuck, MPI_Win window, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif

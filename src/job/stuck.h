/* Says what a wait is for, once it has lasted for WRAITH_STUCK_SECONDS. */
#ifndef JOB_STUCK_H
#define JOB_STUCK_H

#include "job/progress.h"
#include "job/settings.h"

/* Goes in each turn of a wait. The text completes "has waited for", and its arguments are worked
 * out only when it is printed. `window` may be MPI_WIN_NULL. */
#define STUCK_EXPLAIN(wait, window, ...)                                                           \
    (stuck_is_due(wait) ? stuck_say(wait, window, __VA_ARGS__) : (void)0)

bool stuck_look_at_clock(struct wait *wait);

/* Returns true after the time that is set, and again whenever the wait has doubled. */
static inline bool stuck_is_due(struct wait *wait)
{
    return settings.stuck_time > 0 && stuck_look_at_clock(wait);
}

void stuck_say(const struct wait *wait, MPI_Win window, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif

/* Measures what progress has saved: the time from when something is done for a rank that is outside
 * MPI until its next call. It is one word in the rank's arena, and only if there is a report. */
#ifndef STATS_ATTENDANCE_H
#define STATS_ATTENDANCE_H

#include "util/base.h"

#include <stdatomic.h>

/* Any other value is the time at which the rank was first served in its absence. */
enum { ATTENDANCE_IN_MPI = -1, ATTENDANCE_ABSENT };

/* This rank's, or NULL. */
extern _Atomic int64_t *attendance __attribute__((visibility("hidden")));

/* As it enters and leaves MPI. With several threads, the last to do either has its way. */
void attendance_enter(void);
void attendance_leave(void);

static inline void attendance_note_service(_Atomic int64_t *word)
{
    int64_t absent = ATTENDANCE_ABSENT;
    if (word && *word == absent)
        atomic_compare_exchange_strong(word, &absent, clock_now());
}

/* At start-up and shutdown. The second returns the time that was saved. */
void attendance_start(_Atomic int64_t *word);
int64_t attendance_stop(void);

#endif

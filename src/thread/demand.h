/* What there is for the progress thread to advance, and its sleep while there is nothing. Callers
 * hold the native lock. */
#ifndef THREAD_DEMAND_H
#define THREAD_DEMAND_H

#include "util/base.h"
#include "util/global_lock.h"

#include <stdatomic.h>
#include <stdint.h>

struct demand {
    atomic_int requests;        /* of the program's, that it has started and not completed */
    atomic_int transfers;       /* requests to ghosts, held or sent, and queued file I/O */
    atomic_int windows;         /* that pass through, or have a native one */
    atomic_bool has_orphans;    /* a freed request or a buffered send, whose end we cannot see */
    atomic_bool has_duplicated; /* one of the requests may be that of MPI_Comm_idup */
    atomic_bool is_fresh;       /* something has been started since the thread last looked */
    atomic_int cpu;             /* on which that was */
    _Atomic uint64_t floating_point_mode;
};

extern struct demand demand __attribute__((visibility("hidden")));

void demand_refresh(void);

/* Notes that something has been started. It makes a system call only after a long silence. If the
 * thread is just clearing the flag, it has seen it, and stays awake for that long. */
ALWAYS_INLINE void demand_renew(void)
{
    if (__builtin_expect(!atomic_load_explicit(&demand.is_fresh, memory_order_relaxed), 0))
        demand_refresh();
}

/* Changes one of the counts. None goes below 0, since a program that has the static library can
 * start requests behind our back. */
ALWAYS_INLINE void demand_add(atomic_int *count, int change)
{
    int now = atomic_load_explicit(count, memory_order_relaxed);
    if (change < -now)
        change = -now;
    if (global_lock_needed)
        *count += change;
    else
        atomic_store_explicit(count, now + change, memory_order_relaxed);
    if (change > 0)
        demand_renew();
}

void demand_add_orphan(void);

/* From now on the thread sleeps on a word in shared memory, on which neighbours can wake it too. */
void demand_share_alarm(atomic_int *word);

/* Reductions that the thread carries out are to round as the caller's would. */
void demand_note_floating_point_mode(void);

/* The rest is for the progress thread. */
enum demand_level { DEMAND_NONE, DEMAND_PERHAPS, DEMAND_CERTAIN };
enum demand_level demand_level(void);

void demand_follow_floating_point_mode(void);

/* Sleeps for `time`. With `until_renewed`, it also ends once `is_fresh` is set. */
void demand_sleep(int64_t time, bool until_renewed);

/* Ends the sleep, and every later one. Any thread may call it. */
void demand_end_sleep(void);

#endif

/* Keeps the progress thread off the CPUs to which the rank's other threads are pinned. If no CPU is
 * spare it shares its own rank's, since on a peer's it would hold up the very process that it
 * exchanges data with. */
#ifndef THREAD_AFFINITY_H
#define THREAD_AFFINITY_H

#include "util/scheduling.h"

#include <dirent.h>
#include <stdbool.h>

struct affinity {
    cpu_set_t allowed[CPU_SETS]; /* what the launcher gave the rank */
    DIR *threads; /* stays open, or it would take descriptors behind the program's back */
    bool follows_rank;
    int cpu; /* if so */
    int64_t next_look, interval;
};

/* In the thread that starts MPI. */
void affinity_start(struct affinity *affinity);
void affinity_stop(struct affinity *affinity);

/* In the progress thread: binds it anew, at growing intervals, since a team may form at any time.
 */
void affinity_review(struct affinity *affinity, int64_t now, int rank_cpu);

#endif

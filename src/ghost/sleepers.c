#include "ghost/sleepers.h"

#include "job/job.h"
#include "memory/access.h"
#include "memory/view.h"
#include "util/log.h"

#include <stdlib.h>

_Atomic int64_t *sleepers_find_flag(int ghost)
{
    return job.oversubscribed && !node_access.cannot_map ? view_notice(ghost) : NULL;
}

static bool any_is_awake(const void *state)
{
    const struct sleepers *sleepers = state;
    for (int i = 0; i < sleepers->count; i++)
        if (!sleepers->asleep[i] ||
            !atomic_load_explicit(sleepers->asleep[i], memory_order_relaxed))
            return true;
    return false;
}

void sleepers_start(struct sleepers *sleepers)
{
    const struct node *node = job_node_of(job.self);
    *sleepers =
        (struct sleepers){.source = {.state = sleepers, .awaits_ghost = any_is_awake},
                          .count = node->ghosts,
                          .asleep = allocate_or_die(node->ghosts, sizeof *sleepers->asleep)};
    for (int i = 0; i < node->ghosts; i++)
        sleepers->asleep[i] = sleepers_find_flag(job.ghosts[node->first_ghost + i]);
    progress_register(&sleepers->source);
}

void sleepers_stop(struct sleepers *sleepers)
{
    progress_deregister(&sleepers->source);
    free(sleepers->asleep);
}

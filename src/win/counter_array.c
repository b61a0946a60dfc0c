#include "win/counter_array.h"

#include "memory/arena.h"
#include "target/counters.h"
#include "win/sync_msg.h"

#include <limits.h>

void counters_clear(struct window *window)
{
    if (window->counter_count > 0)
        arena_free(window->control->counters, counters_size(window->counter_count));
    window->counter_count = window->control->counter_count = 0;
    for (int i = 0; i < job_node_of(job.self)->size; i++)
        window->neighbours[i].counters = NULL;
}

/* Returns the greatest of the ranks' `count`s, or -1 and a `culprit` if any has `failed`. */
static int agree(struct window *window, int count, bool failed, int *culprit)
{
    const int64_t first_failure = 2 * (int64_t)INT_MAX;
    int64_t most = sync_maximum(window, failed ? first_failure - window->rank : count,
                                "wraith_win_set_counters");
    *culprit = (int)(first_failure - most);
    return most >= INT_MAX ? -1 : (int)most;
}

static int allocate(struct window *window, int count)
{
    int error = arena_allocate(counters_size(count), &window->control->counters, &window->counters);
    if (error)
        return error;
    window->counter_count = window->control->counter_count = count;
    return MPI_SUCCESS;
}

int counters_replace(struct window *window, int count)
{
    int culprit;
    count = agree(window, count, count < 0 || count > WRAITH_MAX_COUNTERS, &culprit);
    if (count < 0)
        return FAIL(MPI_ERR_ARG, "rank %d asks for a number of counters outside 0 to %d", culprit,
                    WRAITH_MAX_COUNTERS);
    counters_clear(window);
    int error = count > 0 ? allocate(window, count) : MPI_SUCCESS;
    if (agree(window, 0, error, &culprit) == 0)
        return MPI_SUCCESS;
    counters_clear(window);
    return error ? error : FAIL(MPI_ERR_NO_MEM, "rank %d has no memory for its counters", culprit);
}

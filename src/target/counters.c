#include "target/counters.h"

#include "memory/arena.h"
#include "util/log.h"
#include "win/sync_msg.h"

#include <limits.h>

static int64_t bytes_of(int count)
{
    return count * (int64_t)sizeof(int64_t);
}

void counters_clear(struct window *window)
{
    if (window->counter_count > 0)
        arena_free(window->control->counters, bytes_of(window->counter_count));
    window->counter_count = window->control->counter_count = 0;
    for (int i = 0; i < job_node_of(job.self)->size; i++)
        window->neighbours[i].counters = NULL;
}

/* Returns the greatest of the ranks' `count`s, or -1 and a `culprit` if any has `failed`. */
static int agree(const struct window *window, int count, bool failed, int *culprit)
{
    const int64_t first_failure = 2 * (int64_t)INT_MAX;
    guard_leave();
    int64_t most = notice_maximum(window, failed ? first_failure - window->rank : count,
                                  "wraith_win_set_counters");
    guard_enter();
    *culprit = (int)(first_failure - most);
    return most >= INT_MAX ? -1 : (int)most;
}

static int allocate(struct window *window, int count)
{
    int error = arena_allocate(bytes_of(count), &window->control->counters, &window->counters);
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

_Atomic int64_t *counters_reach(int process, const struct control *control)
{
    return view_reach_or_die(process, control->counters, bytes_of(control->counter_count));
}

void counter_raise_at(int process, const struct control *control, int counter)
{
    if (counter >= 0 && counter < control->counter_count)
        counter_raise(counters_reach(process, control), counter);
}

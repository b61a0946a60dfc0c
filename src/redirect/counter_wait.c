#include "redirect/counter_wait.h"

#include "coll/node_coll.h"
#include "redirect/check.h"
#include "redirect/collective.h"
#include "redirect/origin.h"

/* A neighbour's write is noticed sooner without a call to the host or the kernel in between. This
 * many looks take a few microseconds. */
enum { QUICK_LOOKS = 128 };

static int first_reached(const struct window *window, struct thresholds thresholds)
{
    for (int i = 0; i < thresholds.count; i++)
        if (atomic_load_explicit(&window->counters[thresholds.counters[i]], memory_order_acquire) >=
            thresholds.at_least[i])
            return i;
    return MPI_UNDEFINED;
}

static int await(struct window *window, struct thresholds thresholds)
{
    /* The ghost that brings the write may need our core, and another thread the guard. */
    bool may_spin = !guard_needed && (!job.crowded || roster_is_one_node(window->roster));
    int looks = may_spin ? QUICK_LOOKS : 1;
    batch_send_all();
    for (struct wait wait = {0};; wait_pause_guarded(&wait)) {
        for (int look = 0; look < looks; look += thresholds.count) {
            int index = first_reached(window, thresholds);
            if (index != MPI_UNDEFINED)
                return index;
            wait_spin();
        }
        STUCK_EXPLAIN(&wait, window->handle, "counter %d to reach %lld from %lld%s",
                      thresholds.counters[0], (long long)thresholds.at_least[0],
                      (long long)window->counters[thresholds.counters[0]],
                      thresholds.count > 1 ? ", or for another counter" : "");
        progress_advance();
    }
}

int arrival_find(struct window *window, struct thresholds thresholds, bool waiting, int *index)
{
    if (thresholds.count < 0)
        return FAIL(MPI_ERR_COUNT, "the number of counters, %d, is negative", thresholds.count);
    if (!index || (thresholds.count > 0 && (!thresholds.counters || !thresholds.at_least)))
        return FAIL(MPI_ERR_ARG, "a pointer to counters, their values or a result is NULL");
    for (int i = 0; i < thresholds.count; i++) {
        int error = check_counter(window, thresholds.counters[i]);
        if (error)
            return error;
    }
    *index = first_reached(window, thresholds);
    if (*index == MPI_UNDEFINED && thresholds.count > 0 && waiting)
        *index = await(window, thresholds);
    else if (*index == MPI_UNDEFINED)
        progress_nudge();
    return meeting_take_failure(window) ? collective_failure() : MPI_SUCCESS;
}

int arrival_read(struct window *window, int counter, MPI_Count *value)
{
    int error = value ? check_counter(window, counter)
                      : FAIL(MPI_ERR_ARG, "the pointer to the value is NULL");
    if (error)
        return error;
    progress_nudge();
    *value = window->counters[counter];
    return MPI_SUCCESS;
}

int arrival_reset(struct window *window, int counter)
{
    int error = check_counter(window, counter);
    if (!error)
        window->counters[counter] = 0;
    return error;
}

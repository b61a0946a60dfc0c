#include "redirect/counter_wait.h"

#include "coll/node_coll.h"
#include "redirect/check.h"
#include "redirect/collective.h"
#include "redirect/epoch.h"

/* A neighbour's write is noticed sooner without a call to the MPI library or the kernel in between.
 * This many looks take a few microseconds. */
enum { QUICK_LOOKS = 128 };

static int first_reached(const struct window *window, struct thresholds thresholds)
{
    for (int i = 0; i < thresholds.count; i++)
        if (atomic_load_explicit(&window->counters[thresholds.counters[i]], memory_order_acquire) >=
            thresholds.at_least[i])
            return i;
    return MPI_UNDEFINED;
}

static int look_quickly(const struct window *window, struct thresholds thresholds)
{
    /* The ghost that brings the write may need our core, and another thread the global lock. */
    bool may_spin =
        !global_lock_needed && (!job.oversubscribed || rank_map_is_one_node(window->rank_map));
    int index = first_reached(window, thresholds);
    for (int look = 0; may_spin && index == MPI_UNDEFINED && look < QUICK_LOOKS;
         look += thresholds.count) {
        wait_spin();
        index = first_reached(window, thresholds);
    }
    return index;
}

static int await(struct window *window, struct thresholds thresholds)
{
    int index;
    origin_send_held(window->origin);
    WAIT_UNTIL((index = look_quickly(window, thresholds)) != MPI_UNDEFINED, stuck_say,
               window->handle, "counter %d to reach %lld from %lld%s", thresholds.counters[0],
               (long long)thresholds.at_least[0],
               (long long)window->counters[thresholds.counters[0]],
               thresholds.count > 1 ? ", or for another counter" : "");
    return index;
}

int counter_find(struct window *window, struct thresholds thresholds, bool waiting, int *index)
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
        epoch_sync(window);
    return node_coll_take_failure(window) ? collective_failure() : MPI_SUCCESS;
}

int counter_read(struct window *window, int counter, MPI_Count *value)
{
    int error = value ? check_counter(window, counter)
                      : FAIL(MPI_ERR_ARG, "the pointer to the value is NULL");
    if (error)
        return error;
    epoch_sync(window);
    *value = window->counters[counter];
    return MPI_SUCCESS;
}

int counter_reset(struct window *window, int counter)
{
    int error = check_counter(window, counter);
    if (!error)
        window->counters[counter] = 0;
    return error;
}

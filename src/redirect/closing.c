/* On a window that has had collectives, a rank that is done joins closing rounds until one is not
 * spoiled. The ones before it meet the calls that other ranks have made too many. */
#include "redirect/closing.h"

#include "coll/coll_vote.h"
#include "coll/node_coll.h"
#include "redirect/collective.h"
#include "redirect/origin.h"
#include "util/log.h"

#include <stdlib.h>

struct closing {
    struct window *window;
    struct coll_vote vote;
    bool has_joined, has_failed, has_closed;
};

static void close_rounds(struct closing *closing)
{
    if (closing->has_closed || !node_coll_is_idle(closing->window))
        return;
    bool spoiled = node_coll_take_failure(closing->window);
    closing->has_failed |= spoiled;
    closing->has_closed = closing->has_joined && !spoiled;
    closing->has_joined = true;
    if (!closing->has_closed)
        collective_join_closing(closing->window);
}

/* Returns whether it is over. */
static bool step(struct closing *closing)
{
    bool counted = coll_vote_step(&closing->vote, closing->window);
    if (!closing->vote.any)
        return counted;
    close_rounds(closing);
    return counted && closing->has_closed && !closing->window->in_flight;
}

static void explain(const struct stuck *stuck, const struct closing *closing, const char *call)
{
    const struct window *window = closing->window;
    if (closing->vote.any)
        stuck_say(stuck, window->handle, "%s, or to call %s", COLL_AWAITED, call);
    else
        stuck_say(stuck, window->handle, SYNC_AWAITED,
                  window_world_rank(window, closing->vote.received.rank), call);
}

/* Returns one that is not over, or NULL. */
static const struct closing *step_all(struct closing *closings, size_t count)
{
    const struct closing *open = NULL;
    for (size_t i = 0; i < count; i++)
        if (!step(&closings[i]))
            open = &closings[i];
    return open;
}

/* All at once, since ranks know their windows in different orders. */
static void close_all(struct closing *closings, size_t count, const char *call)
{
    for (size_t i = 0; i < count; i++)
        origin_await_all(closings[i].window);
    const struct closing *open;
    WAIT_UNTIL(!(open = step_all(closings, count)), explain, open, call);
}

int closing_await(struct window *window, const char *call)
{
    struct closing closing = {.window = window};
    close_all(&closing, 1, call);
    /* The last round may still be ending for other ranks, which reads our memory. */
    if (closing.vote.any)
        sync_barrier(window, call);
    return closing.has_failed ? collective_failure() : MPI_SUCCESS;
}

int closing_await_all(void)
{
    struct closing *closings = allocate_or_die(window_table.count, sizeof *closings);
    size_t count = 0;
    for (size_t i = 0; i < window_table.capacity; i++)
        if (window_table.entries[i].value)
            closings[count++].window = window_table.entries[i].value;
    close_all(closings, count, "MPI_Finalize");
    int error = MPI_SUCCESS;
    global_unlock();
    for (size_t i = 0; i < count; i++)
        if (closings[i].has_failed)
            error = error_raise_on_window(closings[i].window->handle, collective_failure(),
                                          "MPI_Finalize");
    global_lock();
    free(closings);
    return error;
}

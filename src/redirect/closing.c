/* A rank that has finished joins closing rounds, until one is not spoiled. The ones before it meet
 * the calls that other ranks have made too many.
 *
 * Most windows have no collectives, and should not pay for this. So one without counters, on which
 * no rank can wait for a result, first asks whether there were any. */
#include "redirect/closing.h"

#include "node/log.h"
#include "redirect/collective.h"
#include "redirect/progress.h"
#include "win/meeting.h"
#include "win/notice.h"

#include <stdlib.h>

struct closing {
    struct window *window;
    bool has_joined, has_failed, is_over;
};

static void step(struct closing *closing)
{
    if (closing->is_over || !meeting_is_idle(closing->window))
        return;
    bool spoiled = meeting_take_failure(closing->window);
    closing->has_failed |= spoiled;
    closing->is_over = closing->has_joined && !spoiled;
    closing->has_joined = true;
    if (!closing->is_over)
        collective_join_closing(closing->window);
}

/* All at once, since ranks know their windows in different orders. */
static void close_rounds(struct closing *closings, size_t count)
{
    for (struct wait wait = {0};; progress_pause(&wait)) {
        const struct window *open = NULL;
        for (size_t i = 0; i < count; i++) {
            step(&closings[i]);
            if (!closings[i].is_over)
                open = closings[i].window;
        }
        if (!open)
            break;
        STUCK_EXPLAIN(&wait, open->handle, "%s, or to finish with the window", MEETING_AWAITED);
    }
    for (size_t i = 0; i < count; i++)
        progress_finish(closings[i].window);
}

static bool any_has_joined(const struct window *window, const char *call)
{
    int64_t rounds = window->rounds;
    guard_leave();
    rounds = notice_maximum(window, rounds, call);
    guard_enter();
    return rounds > 0;
}

int closing_await(struct window *window, const char *call)
{
    progress_finish(window);
    if (window->counter_count == 0 && !any_has_joined(window, call))
        return MPI_SUCCESS;
    struct closing closing = {.window = window};
    close_rounds(&closing, 1);
    guard_leave();
    notice_barrier(window, call);
    guard_enter();
    return closing.has_failed ? collective_failure() : MPI_SUCCESS;
}

static int close_windows(bool with_counters)
{
    struct closing *closings = allocate_or_die(window_table.count, sizeof *closings);
    size_t count = 0;
    for (size_t i = 0; i < window_table.capacity; i++) {
        struct window *window = window_table.entries[i].value;
        if (window && (window->counter_count > 0) == with_counters)
            closings[count++].window = window;
    }
    close_rounds(closings, count);
    guard_leave();
    int error = MPI_SUCCESS;
    for (size_t i = 0; i < count; i++)
        if (closings[i].has_failed)
            error = error_raise_on_window(closings[i].window->handle, collective_failure(),
                                          "MPI_Finalize");
    guard_enter();
    free(closings);
    return error;
}

int closing_await_all(void)
{
    int joined_without_counters = false;
    for (size_t i = 0; i < window_table.capacity; i++) {
        struct window *window = window_table.entries[i].value;
        if (!window)
            continue;
        progress_finish(window);
        joined_without_counters |= window->counter_count == 0 && window->rounds > 0;
    }
    int error = close_windows(true);
    MPI_Request request;
    guard_leave();
    PMPI_Iallreduce(MPI_IN_PLACE, &joined_without_counters, 1, MPI_INT, MPI_LOR, job.users,
                    &request);
    wait_for_requests(1, &request, "the other ranks to reach MPI_Finalize");
    guard_enter();
    int later = joined_without_counters ? close_windows(false) : MPI_SUCCESS;
    return error ? error : later;
}

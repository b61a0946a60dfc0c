#include "redirect/exposure.h"

#include "job/progress.h"
#include "util/log.h"
#include "win/sync_msg.h"

#include <stdlib.h>

struct exposure {
    int *origins, count;
    unsigned open;         /* requests, and those of them that batches have made needless */
    unsigned first_count;  /* the control's `completes` at the start */
    MPI_Request *requests; /* a receive for each origin, and then a send */
    int *ended;
    MPI_Status statuses[];
};

struct exposure *exposure_begin(const struct window *window, int *origins, int count, bool tells)
{
    size_t each = sizeof(MPI_Status) + sizeof(MPI_Request) + sizeof(int);
    struct exposure *exposure = resize_or_die(NULL, 1, sizeof *exposure + 2 * each * count);
    *exposure = (struct exposure){.origins = origins,
                                  .count = count,
                                  .open = tells ? 2 * count : count,
                                  .first_count = window->control->completes};
    exposure->requests = (MPI_Request *)(void *)(exposure->statuses + 2 * (size_t)count);
    exposure->ended = (int *)(void *)(exposure->requests + 2 * (size_t)count);
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < count; i++)
        exposure->requests[count + i] =
            tells ? sync_msg_send(window, origins[i], SYNC_POSTED).request : MPI_REQUEST_NULL;
    for (int i = 0; i < count; i++)
        exposure->requests[i] = sync_msg_expect(window, origins[i], SYNC_COMPLETED).request;
    return exposure;
}

static bool has_heard_all(const struct window *window, const struct exposure *exposure)
{
    return exposure->open == window->control->completes - exposure->first_count;
}

bool exposure_is_over(const struct window *window, struct exposure *exposure)
{
    int ended = 0;
    if (has_heard_all(window, exposure))
        return true;
    UNLOCKED(PMPI_Testsome(2 * exposure->count, exposure->requests, &ended, exposure->ended,
                           exposure->statuses));
    progress_note_poll();
    exposure->open -= larger(ended, 0);
    return has_heard_all(window, exposure);
}

/* The count does not say whose batches have come. */
static void explain(const struct stuck *stuck, const struct window *window,
                    const struct exposure *exposure)
{
    int first = 0;
    while (first < 2 * exposure->count - 1 && exposure->requests[first] == MPI_REQUEST_NULL)
        first++;
    stuck_say(stuck, window->handle,
              window->control->completes == exposure->first_count
                  ? SYNC_AWAITED
                  : "word from rank %d or a later one of the group, which must call %s",
              window_world_rank(window, exposure->origins[first % exposure->count]),
              "MPI_Win_complete");
}

void exposure_end(const struct window *window, struct exposure *exposure)
{
    WAIT_UNTIL(exposure_is_over(window, exposure), explain, window, exposure);
    for (int i = 0; i < exposure->count; i++)
        sync_msg_cancel(&exposure->requests[i]);
    atomic_thread_fence(memory_order_seq_cst);
    free(exposure->origins);
    free(exposure);
}

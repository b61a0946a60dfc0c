/* What the two kinds of synchronisation share. */
#include "redirect/epoch.h"

#include "win/notice.h"

int epoch_sync(void)
{
    atomic_thread_fence(memory_order_seq_cst);
    progress_nudge();
    return MPI_SUCCESS;
}

static int take_refusal(struct window *window, int rank)
{
    int error = MPI_SUCCESS, end = rank == EVERY_RANK ? window->size : rank + 1;
    for (int i = rank == EVERY_RANK ? 0 : rank; i < end; i++) {
        if (window->targets[i].refused) {
            window->targets[i].refused = false;
            window->refusals--;
            error = FAIL(MPI_ERR_RMA_RANGE,
                         "an earlier operation named memory that rank %d has not attached, or that "
                         "is no longer there",
                         i);
        }
    }
    return error;
}

int epoch_settle(struct window *window, int rank, enum landing landing)
{
    if (window->in_flight)
        progress_await(window, rank, landing);
    atomic_thread_fence(memory_order_seq_cst);
    progress_nudge();
    return window->refusals ? take_refusal(window, rank) : MPI_SUCCESS;
}

int epoch_check_assertions(int assertions, int allowed)
{
    if (assertions & ~allowed)
        return FAIL(MPI_ERR_ASSERT, "the assertion %#x does not apply here", assertions & ~allowed);
    return MPI_SUCCESS;
}

int epoch_check_no_access(const struct window *window)
{
    if (window->holds || window->hold_all)
        return FAIL(MPI_ERR_RMA_SYNC, "the window is still locked");
    if (window->accessing)
        return FAIL(MPI_ERR_RMA_SYNC, "MPI_Win_complete has not ended the last MPI_Win_start");
    if (window->busy_since_fence)
        return FAIL(MPI_ERR_RMA_SYNC, "no fence has ended the operations since the last one");
    return MPI_SUCCESS;
}

int epoch_close_for_good(struct window *window)
{
    if (window->exposed)
        return FAIL(MPI_ERR_RMA_SYNC, "MPI_Win_wait has not ended the last MPI_Win_post");
    int error = epoch_check_no_access(window);
    if (error)
        return error;
    progress_finish(window);
    guard_leave();
    notice_barrier(window, "MPI_Win_free");
    guard_enter();
    return MPI_SUCCESS;
}

/* What the two kinds of synchronisation share. */
#include "redirect/epoch.h"

/* A program may spin on flushes or syncs while it waits for another rank, and count on them to
 * move its other messages along. */
enum { CALLS_PER_POKE = 16 };

static void order_memory_and_poke(void)
{
    static unsigned calls;
    atomic_thread_fence(memory_order_seq_cst);
    if (++calls % CALLS_PER_POKE == 0)
        flight_advance();
}

int epoch_sync(void)
{
    order_memory_and_poke();
    return MPI_SUCCESS;
}

int epoch_settle(struct window *window, int rank, enum landing landing)
{
    if (window->in_flight)
        flight_await(window, rank, landing);
    order_memory_and_poke();
    int error = window->late_error;
    if (!error)
        return MPI_SUCCESS;
    window->late_error = MPI_SUCCESS;
    return FAIL(error, "an earlier operation named memory that its target has not attached, or "
                       "that is no longer there");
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
    if (!error)
        flight_await(window, EVERY_RANK, LANDING_REMOTE);
    return error;
}

/* What the two kinds of synchronisation share. */
#include "redirect/epoch.h"

#include "job/native.h"
#include "thread/native_lock.h"

int epoch_sync(struct window *window)
{
    atomic_thread_fence(memory_order_seq_cst);
    origin_send_held(window->origin);
    origin_poll(window->origin);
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
                         "an earlier operation named memory that rank %d does not have", i);
        }
    }
    return error;
}

static void complete_locally(struct window *window, int rank)
{
    struct write_stream *stream = &window->origin->stream;
    bool is_streaming =
        stream_note_flush(stream) && stats.thread.state == THREAD_ON && !native_lock.vetoes;
    if (window->in_flight)
        origin_await(window, rank, COMPLETE_LOCAL);
    if (is_streaming)
        return;
    epoch_sync(window);
    stream_resume(stream, stream->last_flush);
}

int epoch_complete_operations(struct window *window, int rank, enum completion_level level)
{
    if (level == COMPLETE_LOCAL) {
        complete_locally(window, rank);
    } else {
        batch_note_flush(&window->origin->batches);
        if (window->in_flight)
            origin_await(window, rank, level);
        epoch_sync(window);
    }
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

/* Ends the epochs that need no other rank's call. Returns a ghost's refusal of an operation. */
static int close_what_is_open(struct window *window)
{
    if (!window->holds && !window->hold_all && !window->busy_since_fence)
        return MPI_SUCCESS;
    error_tolerate("MPI_Win_free while a lock is held, or before the last fence");
    int error = window->hold_all ? epoch_unlock_all(window) : MPI_SUCCESS;
    for (int rank = 0; rank < window->size && !error; rank++)
        if (window->targets[rank].hold)
            error = epoch_unlock(window, rank);
    window->busy_since_fence = false;
    return error;
}

int epoch_close_for_good(struct window *window)
{
    if (window->exposed)
        return FAIL(MPI_ERR_RMA_SYNC, "MPI_Win_wait has not ended the last MPI_Win_post");
    int error = native.frees_open_windows ? close_what_is_open(window) : MPI_SUCCESS;
    return error ? error : epoch_check_no_access(window);
}

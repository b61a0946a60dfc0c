/* Fences, and post, start, complete and wait. */
#include "redirect/epoch.h"
#include "util/log.h"
#include "win/native_win.h"
#include "win/sync_msg.h"

#include <stdlib.h>

int epoch_fence(struct window *window, int assertions)
{
    int error = epoch_check_assertions(assertions, MPI_MODE_NOSTORE | MPI_MODE_NOPUT |
                                                       MPI_MODE_NOPRECEDE | MPI_MODE_NOSUCCEED);
    if (error)
        return error;
    if (window->holds || window->hold_all || window->accessing || window->exposed)
        return FAIL(MPI_ERR_RMA_SYNC, "a lock, start or post is still open");
    /* Everyone completes before the barrier, and starts anew only after it, so one is enough. */
    window->is_in_fence = true;
    error = epoch_complete_operations(window, EVERY_RANK, COMPLETE_REMOTE);
    window->is_in_fence = false;
    if (sync_maximum(window, native_rma_take_wish(&window->origin->native, window), "MPI_Win_fence"))
        native_win_make(window);
    window->busy_since_fence = false;
    window->fenced = !(assertions & MPI_MODE_NOSUCCEED);
    return error;
}

/* Sets `ranks` to the window's ranks of the group's members, for the caller to free. */
static int translate(const struct window *window, MPI_Group group, int **ranks, int *count)
{
    if (group == MPI_GROUP_NULL || PMPI_Group_size(group, count) != MPI_SUCCESS)
        return FAIL(MPI_ERR_GROUP, "the group is null or freed");
    job_translate(group, *count, window->rank_map->group, ranks);
    for (int i = 0; i < *count; i++) {
        if ((*ranks)[i] == MPI_UNDEFINED) {
            free(*ranks);
            return FAIL(MPI_ERR_GROUP, "member %d of the group is no rank of the window", i);
        }
    }
    return MPI_SUCCESS;
}

static void await(const struct window *window, int count, struct sync_msg *msgs, const char *call)
{
    origin_send_held(window->origin);
    sync_msg_await(window, count, msgs, call);
    atomic_thread_fence(memory_order_seq_cst);
}

int epoch_post(struct window *window, MPI_Group group, int assertions)
{
    int *ranks, count;
    int error =
        epoch_check_assertions(assertions, MPI_MODE_NOCHECK | MPI_MODE_NOSTORE | MPI_MODE_NOPUT);
    if (!error && (window->exposed || window->busy_since_fence))
        error = FAIL(MPI_ERR_RMA_SYNC, "the last post or fence is still open");
    if (!error)
        error = translate(window, group, &ranks, &count);
    if (error)
        return error;
    window->exposed = true;
    window->exposure = allocate_or_die(2 * (size_t)count, sizeof *window->exposure);
    window->exposure_count = 0;
    atomic_thread_fence(memory_order_seq_cst);
    for (int i = 0; i < count; i++) {
        window->exposure[window->exposure_count++] =
            sync_msg_expect(window, ranks[i], SYNC_COMPLETED);
        if (!(assertions & MPI_MODE_NOCHECK))
            window->exposure[window->exposure_count++] =
                sync_msg_send(window, ranks[i], SYNC_POSTED);
    }
    free(ranks);
    return MPI_SUCCESS;
}

static void exchange_with_targets(struct window *window,
                                  struct sync_msg (*post)(const struct window *, int,
                                                          enum sync_kind),
                                  enum sync_kind kind, const char *call)
{
    struct sync_msg *msgs = allocate_or_die(window->access_count, sizeof *msgs);
    for (int i = 0; i < window->access_count; i++)
        msgs[i] = post(window, window->access_ranks[i], kind);
    await(window, window->access_count, msgs, call);
    free(msgs);
}

int epoch_start(struct window *window, MPI_Group group, int assertions)
{
    int error = epoch_check_assertions(assertions, MPI_MODE_NOCHECK);
    if (!error)
        error = epoch_check_no_access(window);
    if (!error)
        error = translate(window, group, &window->access_ranks, &window->access_count);
    if (error)
        return error;
    window->fenced = false;
    window->accessing = true;
    if (!(assertions & MPI_MODE_NOCHECK))
        exchange_with_targets(window, sync_msg_expect, SYNC_POSTED, "MPI_Win_post");
    for (int i = 0; i < window->access_count; i++)
        window->targets[window->access_ranks[i]].started = true;
    return MPI_SUCCESS;
}

int epoch_complete(struct window *window)
{
    if (!window->accessing)
        return FAIL(MPI_ERR_RMA_SYNC, "no MPI_Win_start is open");
    int error = epoch_complete_operations(window, EVERY_RANK, COMPLETE_REMOTE);
    exchange_with_targets(window, sync_msg_send, SYNC_COMPLETED, "MPI_Win_wait");
    for (int i = 0; i < window->access_count; i++)
        window->targets[window->access_ranks[i]].started = false;
    free(window->access_ranks);
    window->accessing = false;
    return error;
}

int epoch_wait(struct window *window)
{
    if (!window->exposed)
        return FAIL(MPI_ERR_RMA_SYNC, "no MPI_Win_post is open");
    await(window, window->exposure_count, window->exposure, "MPI_Win_complete");
    free(window->exposure);
    window->exposed = false;
    return MPI_SUCCESS;
}

int epoch_test(struct window *window, int *over)
{
    if (!over)
        return FAIL(MPI_ERR_ARG, "the pointer to the flag is NULL");
    if (!window->exposed)
        return FAIL(MPI_ERR_RMA_SYNC, "no MPI_Win_post is open");
    epoch_sync(window);
    *over = 1;
    for (int i = 0; i < window->exposure_count && *over; i++)
        *over = progress_test(&window->exposure[i].request);
    return *over ? epoch_wait(window) : MPI_SUCCESS;
}

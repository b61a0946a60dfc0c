/* Fences, and post, start, complete and wait. */
#include "redirect/carry.h"
#include "redirect/epoch.h"
#include "redirect/exposure.h"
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
    bool wish = native_rma_take_wish(&window->origin->native, window);
    bool is_carried = !wish && window->in_flight == 1 && carry_is_possible(window) &&
                      batch_send_ending(&window->origin->batches, window,
                                        sync_first_partner(window), ENDING_FENCE);
    /* Everyone completes before the barrier, and starts anew only after it, so one is enough. */
    window->is_in_fence = true;
    error = epoch_complete_operations(window, EVERY_RANK, COMPLETE_REMOTE);
    window->is_in_fence = false;
    if (sync_fence(window, wish, is_carried))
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
    window->exposure = exposure_begin(window, ranks, count, !(assertions & MPI_MODE_NOCHECK));
    return MPI_SUCCESS;
}

static void await_posts(struct window *window)
{
    struct sync_msg *msgs = resize_or_die(NULL, window->access_count, sizeof *msgs);
    for (int i = 0; i < window->access_count; i++)
        msgs[i] = sync_msg_expect(window, window->access_ranks[i], SYNC_POSTED);
    await(window, window->access_count, msgs, "MPI_Win_post");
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
        await_posts(window);
    for (int i = 0; i < window->access_count; i++)
        window->targets[window->access_ranks[i]].started = true;
    return MPI_SUCCESS;
}

int epoch_complete(struct window *window)
{
    if (!window->accessing)
        return FAIL(MPI_ERR_RMA_SYNC, "no MPI_Win_start is open");
    struct sync_msg *msgs = resize_or_die(NULL, window->access_count, sizeof *msgs);
    bool may_carry = carry_is_possible(window);
    int count = 0;
    for (const int *rank = window->access_ranks; rank < window->access_ranks + window->access_count;
         rank++)
        if (!may_carry ||
            !batch_send_ending(&window->origin->batches, window, *rank, ENDING_ACCESS))
            msgs[count++].rank = *rank;
    int error = epoch_complete_operations(window, EVERY_RANK, COMPLETE_REMOTE);
    for (int i = 0; i < count; i++)
        msgs[i] = sync_msg_send(window, msgs[i].rank, SYNC_COMPLETED);
    await(window, count, msgs, "MPI_Win_wait");
    free(msgs);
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
    origin_send_held(window->origin);
    exposure_end(window, window->exposure);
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
    *over = exposure_is_over(window, window->exposure);
    return *over ? epoch_wait(window) : MPI_SUCCESS;
}

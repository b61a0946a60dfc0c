#include "win/sync_msg.h"

#include "job/job.h"
#include "job/progress.h"
#include "util/base.h"
#include "util/extents.h"

/* No MPI has handles for as many windows as there are tags. */
static struct extents free_tags;

int sync_msg_take_tags(void)
{
    static bool filled;
    if (!filled)
        extents_give(&free_tags, SYNC_FIRST_TAG, JOB_TAG_LAST - SYNC_FIRST_TAG);
    filled = true;
    return (int)extents_take(&free_tags, SYNC_KINDS);
}

void sync_msg_give_tags(int first)
{
    extents_give(&free_tags, first, SYNC_KINDS);
}

int sync_msg_tag(const struct window *window, int rank, enum sync_kind kind)
{
    return (int)target_table_read(&window->target_table, rank, COLUMN_TAG) + (int)kind;
}

struct sync_msg sync_msg_send(const struct window *window, int rank, enum sync_kind kind)
{
    struct sync_msg msg = {.rank = rank};
    PMPI_Isend(NULL, 0, MPI_BYTE, window_world_rank(window, rank), sync_msg_tag(window, rank, kind),
               job.users, &msg.request);
    return msg;
}

struct sync_msg sync_msg_expect(const struct window *window, int rank, enum sync_kind kind)
{
    struct sync_msg msg = {.rank = rank};
    PMPI_Irecv(NULL, 0, MPI_BYTE, window_world_rank(window, rank),
               sync_msg_tag(window, window->rank, kind), job.users, &msg.request);
    return msg;
}

void sync_msg_await(const struct window *window, int count, struct sync_msg *msgs, const char *call)
{
    for (int i = 0; i < count; i++)
        WAIT_UNTIL(progress_test(&msgs[i].request), stuck_say, window->handle, SYNC_AWAITED,
                   window_world_rank(window, msgs[i].rank), call);
}

bool sync_msg_cancel(MPI_Request *request)
{
    MPI_Status status;
    int is_cancelled = false;
    if (*request == MPI_REQUEST_NULL)
        return false;
    PMPI_Cancel(request);
    UNLOCKED(PMPI_Wait(request, &status));
    PMPI_Test_cancelled(&status, &is_cancelled);
    return is_cancelled;
}

static bool has_come(struct window *window, struct sync_msg *msg, bool may_be_carried)
{
    return (may_be_carried && window->control->fences != window->carried_fences) ||
           progress_test(&msg->request);
}

/* The sender of a batch may be through this barrier, and what we have received be for the next. Or
 * the batch may be for the next and have overtaken the message, but then both values are 0. */
static int64_t receive(struct window *window, int from, bool is_first, bool is_fence,
                       const char *call)
{
    int64_t value = 0;
    struct sync_msg msg = {MPI_REQUEST_NULL, from};
    bool may_be_carried = is_first && is_fence;
    if (is_first && window->has_early_value) {
        window->has_early_value = false;
        return window->early_value;
    }
    PMPI_Irecv(&value, 1, MPI_INT64_T, window_world_rank(window, from),
               sync_msg_tag(window, window->rank, SYNC_BARRIER), job.users, &msg.request);
    WAIT_UNTIL(has_come(window, &msg, may_be_carried), stuck_say, window->handle, SYNC_AWAITED,
               window_world_rank(window, from), call);
    if (!may_be_carried || window->control->fences == window->carried_fences)
        return value;
    window->carried_fences++;
    window->has_early_value = !sync_msg_cancel(&msg.request);
    window->early_value = value;
    return 0;
}

/* Dissemination: after the round at each distance, we have heard of twice as many ranks. */
static int64_t disseminate(struct window *window, int64_t value, bool is_fence, bool is_carried,
                           const char *call)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (int64_t distance = 1, size = window->size; distance < size; distance *= 2) {
        struct sync_msg sent = {MPI_REQUEST_NULL, (int)((window->rank + distance) % size)};
        if (distance > 1 || !is_carried)
            PMPI_Isend(&value, 1, MPI_INT64_T, window_world_rank(window, sent.rank),
                       sync_msg_tag(window, sent.rank, SYNC_BARRIER), job.users, &sent.request);
        int64_t theirs = receive(window, (int)((window->rank - distance + size) % size),
                                 distance == 1, is_fence, call);
        sync_msg_await(window, 1, &sent, call);
        value = larger(value, theirs);
    }
    atomic_thread_fence(memory_order_seq_cst);
    return value;
}

int64_t sync_maximum(struct window *window, int64_t value, const char *call)
{
    return disseminate(window, value, false, false, call);
}

int64_t sync_fence(struct window *window, int64_t value, bool is_carried)
{
    return disseminate(window, value, true, is_carried, "MPI_Win_fence");
}

void sync_barrier(struct window *window, const char *call)
{
    sync_maximum(window, 0, call);
}

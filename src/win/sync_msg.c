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
        extents_give(&free_tags, 1, JOB_TAG_LAST - 1);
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

/* Dissemination: after the round at each distance, we have heard of twice as many ranks. */
int64_t sync_maximum(const struct window *window, int64_t value, const char *call)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (int64_t distance = 1, size = window->size, theirs; distance < size; distance *= 2) {
        int from = (int)((window->rank - distance + size) % size);
        int to = (int)((window->rank + distance) % size);
        struct sync_msg pair[] = {{.rank = from}, {.rank = to}};
        PMPI_Irecv(&theirs, 1, MPI_INT64_T, window_world_rank(window, from),
                   sync_msg_tag(window, window->rank, SYNC_BARRIER), job.users, &pair[0].request);
        PMPI_Isend(&value, 1, MPI_INT64_T, window_world_rank(window, to),
                   sync_msg_tag(window, to, SYNC_BARRIER), job.users, &pair[1].request);
        sync_msg_await(window, 2, pair, call);
        value = larger(value, theirs);
    }
    atomic_thread_fence(memory_order_seq_cst);
    return value;
}

void sync_barrier(const struct window *window, const char *call)
{
    sync_maximum(window, 0, call);
}

#include "win/sync_msg.h"

#include "job/job.h"
#include "job/stuck.h"
#include "util/base.h"
#include "util/extents.h"

/* No MPI has handles for as many windows as there are tags. The ghosts' protocol uses the same
 * numbers, but never between two ranks. */
static struct extents free_tags;

int notice_take_tags(void)
{
    static bool filled;
    if (!filled)
        extents_give(&free_tags, JOB_TAG_FIRST_FREE, JOB_TAG_LAST - JOB_TAG_FIRST_FREE);
    filled = true;
    return (int)extents_take(&free_tags, NOTICES);
}

void notice_give_tags(int first)
{
    extents_give(&free_tags, first, NOTICES);
}

int notice_tag(const struct window *window, int rank, enum notice notice)
{
    return (int)ledger_read(&window->ledger, rank, COLUMN_TAG) + (int)notice;
}

struct exchange notice_send(const struct window *window, int rank, enum notice notice)
{
    struct exchange exchange = {.rank = rank};
    PMPI_Isend(NULL, 0, MPI_BYTE, window_process(window, rank), notice_tag(window, rank, notice),
               job.everyone, &exchange.request);
    return exchange;
}

struct exchange notice_expect(const struct window *window, int rank, enum notice notice)
{
    struct exchange exchange = {.rank = rank};
    PMPI_Irecv(NULL, 0, MPI_BYTE, window_process(window, rank),
               notice_tag(window, window->rank, notice), job.everyone, &exchange.request);
    return exchange;
}

void notice_await(const struct window *window, int count, struct exchange *exchanges,
                  const char *call)
{
    struct wait wait = {0};
    for (int i = 0, done; i < count; i += done != 0) {
        PMPI_Test(&exchanges[i].request, &done, MPI_STATUS_IGNORE);
        if (done)
            continue;
        STUCK_EXPLAIN(&wait, window->handle, NOTICE_AWAITED,
                      window_world_rank(window, exchanges[i].rank), call);
        wait_pause(&wait);
    }
}

/* Dissemination: after the round at each distance, we have heard of twice as many ranks. */
int64_t notice_maximum(const struct window *window, int64_t value, const char *call)
{
    atomic_thread_fence(memory_order_seq_cst);
    for (int64_t distance = 1, size = window->size, theirs; distance < size; distance *= 2) {
        int from = (int)((window->rank - distance + size) % size);
        int to = (int)((window->rank + distance) % size);
        struct exchange pair[] = {{.rank = from}, {.rank = to}};
        PMPI_Irecv(&theirs, 1, MPI_INT64_T, window_process(window, from),
                   notice_tag(window, window->rank, NOTICE_BARRIER), job.everyone,
                   &pair[0].request);
        PMPI_Isend(&value, 1, MPI_INT64_T, window_process(window, to),
                   notice_tag(window, to, NOTICE_BARRIER), job.everyone, &pair[1].request);
        notice_await(window, 2, pair, call);
        value = larger(value, theirs);
    }
    atomic_thread_fence(memory_order_seq_cst);
    return value;
}

void notice_barrier(const struct window *window, const char *call)
{
    notice_maximum(window, 0, call);
}

#include "coll/coll_vote.h"

#include "job/job.h"

static bool has_level(const struct window *window, int level)
{
    return INT64_C(1) << level < window->size;
}

static int partner(const struct window *window, int level, int direction)
{
    return (int)((window->rank + direction * (INT64_C(1) << level) + window->size) % window->size);
}

static struct exchange tell(const struct window *window, int level, bool any)
{
    static const bool answers[] = {false, true};
    struct exchange exchange = {.rank = partner(window, level, 1)};
    PMPI_Isend(&answers[any], 1, MPI_BYTE, window_process(window, exchange.rank),
               notice_tag(window, exchange.rank, NOTICE_CENSUS), job.everyone, &exchange.request);
    return exchange;
}

void census_announce(struct window *window)
{
    struct desk *desk = &window->control->desk;
    for (int level = 0; !desk->announced && has_level(window, level); level++) {
        struct exchange exchange = tell(window, level, true);
        PMPI_Request_free(&exchange.request);
    }
    desk->announced = true;
}

static void start_exchange(struct census *census, const struct window *window, bool announced)
{
    census->received.rank = partner(window, census->level, -1);
    PMPI_Irecv(&census->theirs, 1, MPI_BYTE, window_process(window, census->received.rank),
               notice_tag(window, window->rank, NOTICE_CENSUS), job.everyone,
               &census->received.request);
    census->sent.request = MPI_REQUEST_NULL;
    if (!announced)
        census->sent = tell(window, census->level, census->any);
    census->is_exchanging = true;
}

static bool is_done(struct exchange *exchange)
{
    int done;
    PMPI_Test(&exchange->request, &done, MPI_STATUS_IGNORE);
    return done;
}

bool census_step(struct census *census, struct window *window)
{
    struct desk *desk = &window->control->desk;
    census->any |= desk->announced;
    atomic_thread_fence(memory_order_seq_cst);
    for (; has_level(window, census->level); census->level++) {
        if (!census->is_exchanging)
            start_exchange(census, window, desk->announced);
        if (!is_done(&census->received) || !is_done(&census->sent))
            return false;
        census->any |= census->theirs;
        census->is_exchanging = false;
    }
    atomic_thread_fence(memory_order_seq_cst);
    desk->announced = false;
    return true;
}

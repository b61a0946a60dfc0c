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

static struct sync_msg tell(const struct window *window, int level, bool any)
{
    static const bool answers[] = {false, true};
    struct sync_msg msg = {.rank = partner(window, level, 1)};
    PMPI_Isend(&answers[any], 1, MPI_BYTE, window_world_rank(window, msg.rank),
               sync_msg_tag(window, msg.rank, SYNC_VOTE), job.users, &msg.request);
    return msg;
}

void coll_vote_announce(struct window *window)
{
    struct coll_state *state = &window->control->coll_state;
    for (int level = 0; !state->announced && has_level(window, level); level++) {
        struct sync_msg msg = tell(window, level, true);
        PMPI_Request_free(&msg.request);
    }
    state->announced = true;
}

static void start_exchange(struct coll_vote *vote, const struct window *window, bool announced)
{
    vote->received.rank = partner(window, vote->level, -1);
    PMPI_Irecv(&vote->theirs, 1, MPI_BYTE, window_world_rank(window, vote->received.rank),
               sync_msg_tag(window, window->rank, SYNC_VOTE), job.users, &vote->received.request);
    vote->sent.request = MPI_REQUEST_NULL;
    if (!announced)
        vote->sent = tell(window, vote->level, vote->any);
    vote->is_exchanging = true;
}

bool coll_vote_step(struct coll_vote *vote, struct window *window)
{
    struct coll_state *state = &window->control->coll_state;
    vote->any |= state->announced;
    atomic_thread_fence(memory_order_seq_cst);
    for (; has_level(window, vote->level); vote->level++) {
        if (!vote->is_exchanging)
            start_exchange(vote, window, state->announced);
        if (!progress_test(&vote->received.request) || !progress_test(&vote->sent.request))
            return false;
        vote->any |= vote->theirs;
        vote->is_exchanging = false;
    }
    atomic_thread_fence(memory_order_seq_cst);
    state->announced = false;
    return true;
}

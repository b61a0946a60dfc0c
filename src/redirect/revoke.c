#include "redirect/revoke.h"

/* Each question takes the core from a lessee that shares one with its ghost. */
#define BETWEEN_QUESTIONS (200 * MICROSECOND)

struct revocation {
    struct window *window;
    int rank;
    int64_t next_question;
};

static bool has_taken_effect(struct revocation *revocation)
{
    if (clock_now() < revocation->next_question)
        return false;
    struct window *window = revocation->window;
    struct request *request = origin_take_request(window, revocation->rank, COMMAND_REVOKE);
    uint32_t uses = 0;
    request->answer = (char *)&uses;
    request->answer_size = sizeof uses;
    request_launch(&window->origin->requests, request);
    origin_await(window, revocation->rank, COMPLETE_ANSWERED);
    revocation->next_question = clock_now() + BETWEEN_QUESTIONS;
    return uses == 0;
}

static void revoke_in(struct window *window, atomic_bool *lessees)
{
    for (int rank = 0; rank < window->size; rank++) {
        struct revocation revocation = {window, rank, 0};
        if (atomic_exchange(&lessees[window_process(window, rank)], false))
            WAIT_UNTIL(has_taken_effect(&revocation), stuck_say, window->handle,
                       "rank %d to finish its puts and gets", window_world_rank(window, rank));
    }
}

/* A lessee that shares no such window with us now will not get one later. */
void revoke_leases(struct origin *origin, struct presence *own)
{
    own->has_paused = true;
    WAIT_UNTIL(presence_revoke_leases(own) == 0, origin_explain, origin, NULL);
    for (size_t i = 0; i < window_table.capacity; i++) {
        struct window *window = window_table.entries[i].value;
        if (window && window->native != MPI_WIN_NULL && window->network == NETWORK_AIDED)
            revoke_in(window, presence_lessees(own));
    }
}

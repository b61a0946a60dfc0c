#include "shim/rank.h"

#include "ghost/partitions.h"

struct origin rank_origin;
struct rank_server rank_server;

void rank_catch_up(bool may_block)
{
    if (progress_is_running)
        return;
    global_lock();
    origin_send_held(&rank_origin);
    if (may_block)
        origin_await_handover(&rank_origin);
    else
        progress();
    request_pay_rings(&rank_origin.requests);
    global_unlock();
}

/* A program that spins may be keeping the ghost that it waits for off the core. */
void rank_poll(void)
{
    rank_catch_up(false);
    if (rank_origin.grequests && !progress_is_running &&
        (global_lock_needed || wait_should_give_way()))
        wait_back_off(&(struct wait){0});
}

void rank_before_partitioned_call(void)
{
    static atomic_bool has_begun;
    if (!atomic_exchange(&has_begun, true))
        partitions_tell_ghosts();
}

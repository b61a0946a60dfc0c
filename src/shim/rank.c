#include "shim/rank.h"

struct origin rank_origin;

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

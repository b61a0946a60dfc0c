#include "shim/rank.h"

struct origin rank_origin;

void rank_catch_up(bool may_block)
{
    global_lock();
    if (may_block) {
        origin_hand_over(&rank_origin);
    } else {
        progress();
        origin_send_held(&rank_origin);
    }
    global_unlock();
}

#include "redirect/carry.h"

#include "thread/native_lock.h"
#include "win/sync_msg.h"

/* Our progress thread sends it if the program goes on to compute. A fetch from a ghost takes long
 * enough for that to lose it some overlap. */
bool carry_suits(const struct window *window, int ghost, const struct transfer *transfer)
{
    struct origin *origin = window->origin;
    bool has_carrier = window->accessing || window->has_just_locked ||
                       (window->fenced && !transfer->action.fetches &&
                        transfer->rank == sync_first_partner(window));
    bool is_flushed_soon =
        batch_is_flushed_soon(&origin->batches) &&
        !(window->network == NETWORK_UNAIDED && native_rma_suits(window, transfer));
    if (!has_carrier && !is_flushed_soon)
        return false;
    bool can_wait =
        (has_carrier && !transfer->action.fetches) ||
        dispatch_expects_target(&origin->requests.dispatch, window_process(window, transfer->rank));
    return can_wait && !transfer->counted && !window->hints.urgent &&
           stats.thread.state == THREAD_ON && !native_lock.vetoes &&
           !batch_is_held_for_another(&origin->batches, window, ghost, transfer->rank);
}

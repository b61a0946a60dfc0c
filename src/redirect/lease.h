/* An operation in the MPI library's hands cannot be recalled, and where the network needs the
 * target's help it counts on the target's progress thread. So an origin hands one over only under a
 * lease, which the target's ghost gives while that thread has never been paused. Before its first
 * pause a rank revokes them. test/models/lease.pml is the model. */
#ifndef REDIRECT_LEASE_H
#define REDIRECT_LEASE_H

#include "win/window.h"

static inline struct presence *lease_holder(const struct window *window)
{
    return window_neighbour(window, window->rank)->presence;
}

/* Counts a use of one of this rank's leases, unless they have been revoked. */
static inline bool lease_begin_use(const struct window *window)
{
    _Atomic uint32_t *uses = &lease_holder(window)->lease_uses;
    uint32_t before = *uses & ~(uint32_t)LEASES_REVOKED;
    return atomic_compare_exchange_strong(uses, &before, before + 1);
}

static inline void lease_end_use(const struct window *window)
{
    lease_holder(window)->lease_uses--;
}

#endif

/* The lock behind MPI_Win_lock: a reader/writer lock in shared memory that admits in order of
 * arrival. Waiting is left to the caller, so a ghost can queue for an origin and go on serving. */
#ifndef WIN_TURNSTILE_H
#define WIN_TURNSTILE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Both counters count writers in the low half and readers in the high half. */
struct turnstile {
    _Atomic uint64_t arrivals, departures;
    atomic_int remote_waiters; /* whoever leaves must wake the ghost for them */
};

static inline uint64_t turnstile_step(bool exclusive)
{
    return exclusive ? 1 : UINT64_C(1) << 32;
}

/* Returns a ticket, which cannot be given back. */
static inline uint64_t turnstile_arrive(struct turnstile *turnstile, bool exclusive)
{
    return atomic_fetch_add(&turnstile->arrivals, turnstile_step(exclusive));
}

static inline bool turnstile_admits(struct turnstile *turnstile, uint64_t ticket, bool exclusive)
{
    uint64_t departures = atomic_load(&turnstile->departures);
    return exclusive ? departures == ticket : (uint32_t)departures == (uint32_t)ticket;
}

/* Enters if that needs no wait. */
static inline bool turnstile_try(struct turnstile *turnstile, bool exclusive)
{
    uint64_t ticket = atomic_load(&turnstile->arrivals);
    while (turnstile_admits(turnstile, ticket, exclusive))
        if (atomic_compare_exchange_weak(&turnstile->arrivals, &ticket,
                                         ticket + turnstile_step(exclusive)))
            return true;
    return false;
}

/* Returns whether the ghost has anyone waiting. It announces a waiter before its last look at
 * `departures`, so either it sees us go or we see the waiter. */
static inline bool turnstile_depart(struct turnstile *turnstile, bool exclusive)
{
    atomic_fetch_add(&turnstile->departures, turnstile_step(exclusive));
    return atomic_load(&turnstile->remote_waiters) > 0;
}

#endif

/* The lock behind MPI_Win_lock: a reader/writer lock in shared memory that admits in order of
 * arrival. Waiting is left to the caller, so a ghost can queue for an origin and go on serving.
 * test/models/turnstile.pml follows this file step for step. */
#ifndef TARGET_WIN_LOCK_H
#define TARGET_WIN_LOCK_H

#include "util/base.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum entrant { ENTRANT_READER, ENTRANT_WRITER };

/* Both counters count writers in the low half and readers in the high half. */
struct turnstile {
    _Atomic uint64_t arrivals, departures;
    atomic_int remote_waiters; /* whoever leaves must wake the ghost for them */
};

static inline uint64_t turnstile_step(enum entrant entrant)
{
    return entrant == ENTRANT_WRITER ? 1 : UINT64_C(1) << 32;
}

/* Returns a ticket, whose holder must go on until it is its turn. */
static inline uint64_t turnstile_arrive(struct turnstile *turnstile, enum entrant entrant)
{
    return atomic_fetch_add(&turnstile->arrivals, turnstile_step(entrant));
}

/* Returns whether the holder of the ticket is inside. A later writer may give way before a reader
 * has looked, so a reader's turn does not pass. */
static inline bool turnstile_is_turn_of(struct turnstile *turnstile, uint64_t ticket,
                                        enum entrant entrant)
{
    uint64_t departures = atomic_load(&turnstile->departures);
    return entrant == ENTRANT_WRITER ? departures == ticket
                                     : (int32_t)(uint32_t)(departures - ticket) >= 0;
}

/* MPI lets a reader that is inside wait for another to get in, so a writer cannot keep readers out
 * for ever. It does for a second, lets them pass for half a second, and goes on like that at ever
 * longer intervals, one of which will see the last reader out. Start `since` at 0. */
static inline bool turnstile_is_lenient(int64_t *since)
{
    int64_t now = clock_now();
    if (!*since)
        *since = now;
    int64_t halves = (now - *since) / (SECOND / 2);
    while (halves > 3)
        halves /= 2;
    return halves == 2;
}

/* For one that could not enter. If it is the first writer in the queue, with readers behind it, it
 * may go to the back. Returns whether it did, and then others' turn may have come. */
static inline bool turnstile_give_way(struct turnstile *turnstile, uint64_t *ticket,
                                      enum entrant entrant, int64_t *since)
{
    if (entrant != ENTRANT_WRITER || !turnstile_is_turn_of(turnstile, *ticket, ENTRANT_READER) ||
        (atomic_load(&turnstile->arrivals) - *ticket) >> 32 == 0 || !turnstile_is_lenient(since))
        return false;
    *ticket = turnstile_arrive(turnstile, ENTRANT_WRITER);
    atomic_fetch_add(&turnstile->departures, turnstile_step(ENTRANT_WRITER));
    return true;
}

/* Enters if that needs no wait. */
static inline bool turnstile_try(struct turnstile *turnstile, enum entrant entrant)
{
    uint64_t ticket = atomic_load(&turnstile->arrivals);
    while (turnstile_is_turn_of(turnstile, ticket, entrant))
        if (atomic_compare_exchange_weak(&turnstile->arrivals, &ticket,
                                         ticket + turnstile_step(entrant)))
            return true;
    return false;
}

/* Returns whether the ghost has anyone waiting. It announces a waiter before its last look at the
 * lock, so either it sees us go or we see the waiter. */
static inline bool turnstile_depart(struct turnstile *turnstile, enum entrant entrant)
{
    atomic_fetch_add(&turnstile->departures, turnstile_step(entrant));
    return atomic_load(&turnstile->remote_waiters) > 0;
}

#endif

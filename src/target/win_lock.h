/* The lock behind MPI_Win_lock: a reader/writer lock in shared memory that admits in order of
 * arrival. Waiting is left to the caller, so a ghost can queue for an origin and go on serving.
 * test/models/win_lock.pml follows this file step for step. */
#ifndef TARGET_WIN_LOCK_H
#define TARGET_WIN_LOCK_H

#include "util/base.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum lock_mode { MODE_SHARED, MODE_EXCLUSIVE };

/* Both counters count writers in the low half and readers in the high half. */
struct win_lock {
    _Atomic uint64_t arrivals, departures;
    atomic_int remote_waiters; /* whoever leaves must wake the ghost for them */
};

static inline uint64_t win_lock_step(enum lock_mode mode)
{
    return mode == MODE_EXCLUSIVE ? 1 : UINT64_C(1) << 32;
}

/* Returns a ticket, whose holder must go on until it is its turn. */
static inline uint64_t win_lock_enqueue(struct win_lock *lock, enum lock_mode mode)
{
    return atomic_fetch_add(&lock->arrivals, win_lock_step(mode));
}

/* Returns whether the holder of the ticket is inside. A later writer may give way before a reader
 * has looked, so a reader's turn does not pass. */
static inline bool win_lock_is_turn_of(struct win_lock *lock, uint64_t ticket, enum lock_mode mode)
{
    uint64_t departures = atomic_load(&lock->departures);
    return mode == MODE_EXCLUSIVE ? departures == ticket
                                  : (int32_t)(uint32_t)(departures - ticket) >= 0;
}

/* MPI lets a reader that is inside wait for another to get in, so a writer cannot keep readers out
 * for ever. It does for a second, lets them pass for half a second, and goes on like that at ever
 * longer intervals, one of which will see the last reader out. Start `since` at 0. */
static inline bool win_lock_is_lenient(int64_t *since)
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
static inline bool win_lock_give_way(struct win_lock *lock, uint64_t *ticket, enum lock_mode mode,
                                     int64_t *since)
{
    if (mode != MODE_EXCLUSIVE || !win_lock_is_turn_of(lock, *ticket, MODE_SHARED) ||
        (atomic_load(&lock->arrivals) - *ticket) >> 32 == 0 || !win_lock_is_lenient(since))
        return false;
    *ticket = win_lock_enqueue(lock, MODE_EXCLUSIVE);
    atomic_fetch_add(&lock->departures, win_lock_step(MODE_EXCLUSIVE));
    return true;
}

/* Enters if that needs no wait. */
static inline bool win_lock_try(struct win_lock *lock, enum lock_mode mode)
{
    uint64_t ticket = atomic_load(&lock->arrivals);
    while (win_lock_is_turn_of(lock, ticket, mode))
        if (atomic_compare_exchange_weak(&lock->arrivals, &ticket, ticket + win_lock_step(mode)))
            return true;
    return false;
}

/* Returns whether the ghost has anyone waiting. It announces a waiter before its last look at the
 * lock, so either it sees us go or we see the waiter. */
static inline bool win_lock_release(struct win_lock *lock, enum lock_mode mode)
{
    atomic_fetch_add(&lock->departures, win_lock_step(mode));
    return atomic_load(&lock->remote_waiters) > 0;
}

#endif

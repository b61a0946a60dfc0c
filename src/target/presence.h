/* What a rank that serves its own windows shares with its node. All its windows have the same. */
#ifndef TARGET_PRESENCE_H
#define TARGET_PRESENCE_H

#include "job/job.h"
#include "target/control.h"
#include "target/mailbox.h"
#include "target/shelves.h"
#include "util/futex.h"

struct presence {
    _Atomic int64_t last_poll; /* about when the rank last looked for something to serve */
    atomic_bool takes_offers;
    atomic_bool has_paused; /* its progress thread, ever; see redirect/lease.h */
    int64_t depth_address;  /* in the rank, of an int that is above 0 while it is in MPI */
    atomic_bool has_thread;
    _Alignas(64) atomic_int alarm;            /* its progress thread sleeps on this */
    atomic_bool is_rung;                      /* for the MPI library's sake */
    _Alignas(64) _Atomic uint32_t lease_uses; /* its own as an origin, and LEASES_REVOKED */
    _Alignas(64) _Atomic uint32_t misses;     /* times that an origin has found it not waiting */
    _Alignas(64) struct mailbox mailbox;
    _Alignas(64) struct shelves shelves;

    /* By origin: the number of its next offer. Whoever raises this past an offer has that offer,
     * the rank to apply it and a ghost to give it back. test/models/offers.pml is the model. */
    _Atomic uint32_t claims[];
};

enum { LEASES_REVOKED = 1 << 30 };

/* By origin: whether it has been given a lease on the rank. */
static inline atomic_bool *presence_lessees(struct presence *presence)
{
    return (atomic_bool *)(void *)(presence->claims + job.size);
}

/* The mark comes before the look: a rank that pauses either finds it, or we find that it has. */
static inline bool presence_grant_lease(struct presence *presence, int origin)
{
    presence_lessees(presence)[origin] = true;
    return !presence->has_paused;
}

/* Ends all the leases that the rank holds. Returns how many it is still using. */
static inline uint32_t presence_revoke_leases(struct presence *presence)
{
    return atomic_fetch_or(&presence->lease_uses, LEASES_REVOKED) & ~(uint32_t)LEASES_REVOKED;
}

/* Returns this rank's and sets its offset, or returns NULL if there is no memory. The callers of
 * both hold the global lock. */
struct presence *presence_locate(int64_t *offset);

/* Returns that of the window's rank, or NULL if it does not serve the window. */
struct presence *presence_reach(const struct control *control);

/* Returns whether the rank is in any call of MPI, for the price of a system call. */
bool presence_is_in_mpi(const struct presence *presence, int process);

static inline void presence_note_poll(struct presence *presence, int64_t now)
{
    /* Its neighbours read the cache line for each operation. */
    if (now - atomic_load_explicit(&presence->last_poll, memory_order_relaxed) > 10 * MICROSECOND)
        atomic_store_explicit(&presence->last_poll, now, memory_order_relaxed);
}

/* A guess that the rank is waiting in MPI, which allows for the asker having taken its core. */
static inline bool presence_is_waiting(const struct presence *presence, int64_t now)
{
    return now - atomic_load_explicit(&presence->last_poll, memory_order_relaxed) <
           100 * MICROSECOND;
}

/* A thread that is just falling asleep may miss this. */
static inline void presence_wake_thread(struct presence *presence)
{
    presence->alarm++;
    futex_wake_all(&presence->alarm);
}

/* Numbers wrap around. */
static inline bool offer_precedes(uint32_t number, uint32_t other)
{
    return (int32_t)(number - other) < 0;
}

static inline bool presence_claim(struct presence *presence, int origin, uint32_t number)
{
    return atomic_compare_exchange_strong(&presence->claims[origin], &number, number + 1);
}

/* Claims all offers before `end` that the rank has not, and returns the first of them. */
static inline uint32_t presence_recall(struct presence *presence, int origin, uint32_t end)
{
    return atomic_exchange(&presence->claims[origin], end);
}

#endif

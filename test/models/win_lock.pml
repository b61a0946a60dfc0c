/* The lock. Each step is one atomic operation of the C code, together with the bookkeeping by
 * which the model judges it. A process that uses these declares `seen` and `granted`. */

#define PARTIES 4

#define READER 1
#define WRITER 2

/* Each half of a counter has as many values as there are parties, not 2^32, so the writers' half
 * keeps carrying into the readers' and both wrap around. Giving way draws more tickets. */
#define HALF (with_giving_way -> 16 : PARTY_COUNT)

byte arrivals[LOCKS], departures[LOCKS], remote_waiters[LOCKS];

/* Bookkeeping, in sets of parties. */
byte inside[LOCKS], with_ticket[LOCKS], writing[LOCKS];
int ahead[LOCKS];  /* a set for each party: its rivals with earlier tickets, until they leave */
byte fresh[LOCKS]; /* nobody has arrived since their try read `arrivals` */
byte waiting;      /* who has arrived and is not yet inside */

/* Faults. */
hidden byte halves_swapped, readers_pass_queue, try_may_be_lapped, leaver_looks_first;
hidden byte never_gives_way, turns_pass;

/* There is no clock, so with this a writer may give way at any time. */
hidden byte with_giving_way;

inline read_win_lock_faults()
{
    READ(halves_swapped); READ(readers_pass_queue); READ(try_may_be_lapped);
    READ(leaver_looks_first); READ(never_gives_way);
    READ(turns_pass); READ(with_giving_way)
}

/* C src/target/win_lock.h win_lock_step
 * `mode == MODE_EXCLUSIVE ? 1 : UINT64_C(1) << 32` */
#define STEP(mode) (((mode == WRITER) != halves_swapped) -> 1 : HALF)
#define PLUS(counter, mode) ((counter + STEP(mode)) % (HALF * HALF))
#define WRITERS_IN(counter) (halves_swapped -> counter / HALF : counter % HALF)

/* C src/target/win_lock.h win_lock_is_turn_of
 * `atomic_load(&lock->departures)`
 * `mode == MODE_EXCLUSIVE ? departures == ticket`
 * `: (int32_t)(uint32_t)(departures - ticket) >= 0`
 *
 * Departures can be past a reader's ticket only if writers give way. */
#define PAST(lock, ticket) ((WRITERS_IN(departures[lock]) + HALF - WRITERS_IN(ticket)) % HALF)
#define MOST_PAST (with_giving_way && !turns_pass -> HALF / 2 - 1 : 0)
#define IS_TURN_OF(lock, ticket, mode)                                                          \
    (mode == WRITER -> departures[lock] == ticket                                               \
                        : PAST(lock, ticket) <= MOST_PAST ||                                       \
                          readers_pass_queue && inside[lock] && !(inside[lock] & writing[lock]))

#define IN_EVERY_SET(party) (4369 << party) /* 0x1111 */
#define RIVALS(lock, mode) (mode == WRITER -> 15 : writing[lock])

inline draw_ticket(lock, party, mode)
{
    REQUIRE(sharing, writing[lock] || IS_TURN_OF(lock, arrivals[lock], READER));
    ahead[lock] = ahead[lock] | (with_ticket[lock] & RIVALS(lock, mode)) << PARTIES * party;
    with_ticket[lock] = with_ticket[lock] | BIT(party);
    writing[lock] = writing[lock] | (mode == WRITER) << party;
    fresh[lock] = 0;
    arrivals[lock] = PLUS(arrivals[lock], mode)
}

inline come_inside(lock, party, mode)
{
    REQUIRE(exclusion, (inside[lock] & RIVALS(lock, mode)) == 0);
    REQUIRE(order, (ahead[lock] >> PARTIES * party) % BIT(PARTIES) == 0);
    inside[lock] = inside[lock] | BIT(party);
    waiting = waiting & ~BIT(party);
    granted = true
}

/* C src/target/win_lock.h win_lock_enqueue
 * `atomic_fetch_add(&lock->arrivals, win_lock_step(mode))` */
inline win_lock_enqueue(lock, party, mode, ticket)
{
    d_step {
        waiting = waiting | BIT(party);
        ticket = arrivals[lock];
        draw_ticket(lock, party, mode)
    }
}

/* A look at whose turn it is. One that fails changes nothing, so a rank that looks until it succeeds
 * is `patient`: it blocks, and a deadlock leaves nothing to run. */
inline win_lock_enter(lock, party, mode, ticket, patient)
{
    if
    :: d_step { IS_TURN_OF(lock, ticket, mode); come_inside(lock, party, mode); ticket = 0 }
    :: !patient && !IS_TURN_OF(lock, ticket, mode)
    fi
}

/* C src/target/win_lock.h win_lock_give_way
 * `mode != MODE_EXCLUSIVE || !win_lock_is_turn_of(lock, *ticket, MODE_SHARED) ||`
 * `(atomic_load(&lock->arrivals) - *ticket) >> 32 == 0`
 * `*ticket = win_lock_enqueue(lock, MODE_EXCLUSIVE);`
 * `atomic_fetch_add(&lock->departures, win_lock_step(MODE_EXCLUSIVE));`
 *
 * Only the writer itself can undo either condition, so they are part of the first step. */
#define IN_THE_WAY(lock, ticket, mode)                                                          \
    (with_giving_way && !never_gives_way && mode == WRITER &&                                   \
     IS_TURN_OF(lock, ticket, READER) &&                                                           \
     (arrivals[lock] + HALF * HALF - ticket) % (HALF * HALF) >= HALF)

inline win_lock_give_way(lock, party, mode, ticket)
{
    d_step {
        IN_THE_WAY(lock, ticket, mode);
        ticket = arrivals[lock];
        draw_ticket(lock, party, WRITER);
        ahead[lock] = ahead[lock] & ~IN_EVERY_SET(party)
    };
    departures[lock] = PLUS(departures[lock], WRITER)
}

inline read_arrivals(lock, party)
{
    seen = arrivals[lock];
    fresh[lock] = fresh[lock] | BIT(party)
}

/* C src/target/win_lock.h win_lock_try
 * `ticket = atomic_load(&lock->arrivals)`
 * `while (win_lock_is_turn_of(lock, ticket, mode))`
 * `if (atomic_compare_exchange_weak(&lock->arrivals, &ticket,`
 * `ticket + win_lock_step(mode))) return true`
 * `return false`
 *
 * The exchange would be fooled if `arrivals` went all the way round after it was read. That takes
 * 2^32 arrivals in the C code and only a few here, so `fresh` rules it out. */
inline win_lock_try(lock, party, mode)
{
    d_step { read_arrivals(lock, party) };
    do
    :: IS_TURN_OF(lock, seen, mode) ->
        if
        :: d_step {
                arrivals[lock] == seen && (fresh[lock] & BIT(party) || try_may_be_lapped);
                draw_ticket(lock, party, mode);
                come_inside(lock, party, mode)
            };
            break
        :: d_step {
                arrivals[lock] != seen || !(fresh[lock] & BIT(party));
                read_arrivals(lock, party)
            }
        fi
    :: else -> break
    od;
    atomic { seen = 0; fresh[lock] = fresh[lock] & ~BIT(party) }
}

inline count_departure(lock, party, mode)
{
    departures[lock] = PLUS(departures[lock], mode);
    inside[lock] = inside[lock] & ~BIT(party);
    with_ticket[lock] = with_ticket[lock] & ~BIT(party);
    writing[lock] = writing[lock] & ~BIT(party);
    ahead[lock] = ahead[lock] & ~IN_EVERY_SET(party)
}

/* C src/target/win_lock.h win_lock_release
 * `atomic_fetch_add(&lock->departures, win_lock_step(mode));`
 * `return atomic_load(&lock->remote_waiters) > 0`
 *
 * Leaves that result in `seen`. */
inline win_lock_release(lock, party, mode)
{
    if
    :: atomic { leaver_looks_first; seen = remote_waiters[lock] > 0 };
        d_step { count_departure(lock, party, mode) }
    :: d_step { !leaver_looks_first; count_departure(lock, party, mode) };
        seen = remote_waiters[lock] > 0
    fi
}

/* The turnstile. Each step is one atomic operation of the C code, together with the bookkeeping by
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

inline read_turnstile_faults()
{
    READ(halves_swapped); READ(readers_pass_queue); READ(try_may_be_lapped);
    READ(leaver_looks_first); READ(never_gives_way);
    READ(turns_pass); READ(with_giving_way)
}

/* C src/target/win_lock.h turnstile_step
 * `entrant == ENTRANT_WRITER ? 1 : UINT64_C(1) << 32` */
#define STEP(entrant) (((entrant == WRITER) != halves_swapped) -> 1 : HALF)
#define PLUS(counter, entrant) ((counter + STEP(entrant)) % (HALF * HALF))
#define WRITERS_IN(counter) (halves_swapped -> counter / HALF : counter % HALF)

/* C src/target/win_lock.h turnstile_is_turn_of
 * `atomic_load(&turnstile->departures)`
 * `entrant == ENTRANT_WRITER ? departures == ticket`
 * `: (int32_t)(uint32_t)(departures - ticket) >= 0`
 *
 * Departures can be past a reader's ticket only if writers give way. */
#define PAST(lock, ticket) ((WRITERS_IN(departures[lock]) + HALF - WRITERS_IN(ticket)) % HALF)
#define MOST_PAST (with_giving_way && !turns_pass -> HALF / 2 - 1 : 0)
#define IS_TURN_OF(lock, ticket, entrant)                                                          \
    (entrant == WRITER -> departures[lock] == ticket                                               \
                        : PAST(lock, ticket) <= MOST_PAST ||                                       \
                          readers_pass_queue && inside[lock] && !(inside[lock] & writing[lock]))

#define IN_EVERY_SET(party) (4369 << party) /* 0x1111 */
#define RIVALS(lock, entrant) (entrant == WRITER -> 15 : writing[lock])

inline draw_ticket(lock, party, entrant)
{
    REQUIRE(sharing, writing[lock] || IS_TURN_OF(lock, arrivals[lock], READER));
    ahead[lock] = ahead[lock] | (with_ticket[lock] & RIVALS(lock, entrant)) << PARTIES * party;
    with_ticket[lock] = with_ticket[lock] | BIT(party);
    writing[lock] = writing[lock] | (entrant == WRITER) << party;
    fresh[lock] = 0;
    arrivals[lock] = PLUS(arrivals[lock], entrant)
}

inline come_inside(lock, party, entrant)
{
    REQUIRE(exclusion, (inside[lock] & RIVALS(lock, entrant)) == 0);
    REQUIRE(order, (ahead[lock] >> PARTIES * party) % BIT(PARTIES) == 0);
    inside[lock] = inside[lock] | BIT(party);
    waiting = waiting & ~BIT(party);
    granted = true
}

/* C src/target/win_lock.h turnstile_arrive
 * `atomic_fetch_add(&turnstile->arrivals, turnstile_step(entrant))` */
inline turnstile_arrive(lock, party, entrant, ticket)
{
    d_step {
        waiting = waiting | BIT(party);
        ticket = arrivals[lock];
        draw_ticket(lock, party, entrant)
    }
}

/* A look at whose turn it is. One that fails changes nothing, so a rank that looks until it succeeds
 * is `patient`: it blocks, and a deadlock leaves nothing to run. */
inline turnstile_enter(lock, party, entrant, ticket, patient)
{
    if
    :: d_step { IS_TURN_OF(lock, ticket, entrant); come_inside(lock, party, entrant); ticket = 0 }
    :: !patient && !IS_TURN_OF(lock, ticket, entrant)
    fi
}

/* C src/target/win_lock.h turnstile_give_way
 * `entrant != ENTRANT_WRITER || !turnstile_is_turn_of(turnstile, *ticket, ENTRANT_READER) ||`
 * `(atomic_load(&turnstile->arrivals) - *ticket) >> 32 == 0`
 * `*ticket = turnstile_arrive(turnstile, ENTRANT_WRITER);`
 * `atomic_fetch_add(&turnstile->departures, turnstile_step(ENTRANT_WRITER));`
 *
 * Only the writer itself can undo either condition, so they are part of the first step. */
#define IN_THE_WAY(lock, ticket, entrant)                                                          \
    (with_giving_way && !never_gives_way && entrant == WRITER &&                                   \
     IS_TURN_OF(lock, ticket, READER) &&                                                           \
     (arrivals[lock] + HALF * HALF - ticket) % (HALF * HALF) >= HALF)

inline turnstile_give_way(lock, party, entrant, ticket)
{
    d_step {
        IN_THE_WAY(lock, ticket, entrant);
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

/* C src/target/win_lock.h turnstile_try
 * `ticket = atomic_load(&turnstile->arrivals)`
 * `while (turnstile_is_turn_of(turnstile, ticket, entrant))`
 * `if (atomic_compare_exchange_weak(&turnstile->arrivals, &ticket,`
 * `ticket + turnstile_step(entrant))) return true`
 * `return false`
 *
 * The exchange would be fooled if `arrivals` went all the way round after it was read. That takes
 * 2^32 arrivals in the C code and only a few here, so `fresh` rules it out. */
inline turnstile_try(lock, party, entrant)
{
    d_step { read_arrivals(lock, party) };
    do
    :: IS_TURN_OF(lock, seen, entrant) ->
        if
        :: d_step {
                arrivals[lock] == seen && (fresh[lock] & BIT(party) || try_may_be_lapped);
                draw_ticket(lock, party, entrant);
                come_inside(lock, party, entrant)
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

inline count_departure(lock, party, entrant)
{
    departures[lock] = PLUS(departures[lock], entrant);
    inside[lock] = inside[lock] & ~BIT(party);
    with_ticket[lock] = with_ticket[lock] & ~BIT(party);
    writing[lock] = writing[lock] & ~BIT(party);
    ahead[lock] = ahead[lock] & ~IN_EVERY_SET(party)
}

/* C src/target/win_lock.h turnstile_depart
 * `atomic_fetch_add(&turnstile->departures, turnstile_step(entrant));`
 * `return atomic_load(&turnstile->remote_waiters) > 0`
 *
 * Leaves that result in `seen`. */
inline turnstile_depart(lock, party, entrant)
{
    if
    :: atomic { leaver_looks_first; seen = remote_waiters[lock] > 0 };
        d_step { count_departure(lock, party, entrant) }
    :: d_step { !leaver_looks_first; count_departure(lock, party, entrant) };
        seen = remote_waiters[lock] > 0
    fi
}

/* The turnstile. Each step is one atomic operation of the C code, together with the bookkeeping by
 * which the model judges it. A process that uses these declares `seen` and `granted`. */

#define PARTIES 4

#define READER 1
#define WRITER 2
#define VISITOR 3
#define WRITER_INSIDE 255

/* Each half of a counter has as many values as there are parties, not 2^32, so the writers' half
 * keeps carrying into the readers' and both wrap around. Giving way draws more tickets. */
#define HALF (with_giving_way -> 16 : PARTY_COUNT)

byte arrivals[LOCKS], departures[LOCKS], visitors[LOCKS], remote_waiters[LOCKS];

/* Bookkeeping, in sets of parties. */
byte inside[LOCKS], with_ticket[LOCKS], writing[LOCKS];
int ahead[LOCKS];  /* a set for each party: its rivals with earlier tickets, until they leave */
byte fresh[LOCKS]; /* nobody has arrived since their try read `arrivals` */
byte waiting;      /* who has arrived and is not yet inside */

/* Faults. */
hidden byte halves_swapped, readers_pass_queue, visitors_not_shut_out, try_forgets_visitors;
hidden byte try_shuts_out_first, try_may_be_lapped, leaver_looks_first;
hidden byte never_gives_way, turns_pass;

/* There is no clock, so with this a writer may give way at any time. */
hidden byte with_giving_way;

inline read_turnstile_faults()
{
    READ(halves_swapped); READ(readers_pass_queue); READ(visitors_not_shut_out);
    READ(try_forgets_visitors); READ(try_shuts_out_first); READ(try_may_be_lapped);
    READ(leaver_looks_first); READ(never_gives_way);
    READ(turns_pass); READ(with_giving_way)
}

/* C src/win/turnstile.h turnstile_step
 * `entrant == ENTRANT_WRITER ? 1 : UINT64_C(1) << 32` */
#define STEP(entrant) (((entrant == WRITER) != halves_swapped) -> 1 : HALF)
#define PLUS(counter, entrant) ((counter + STEP(entrant)) % (HALF * HALF))
#define WRITERS_IN(counter) (halves_swapped -> counter / HALF : counter % HALF)

/* C src/win/turnstile.h turnstile_is_turn_of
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

/* C src/win/turnstile.h turnstile_arrive
 * `entrant == ENTRANT_VISITOR ? 0`
 * `: atomic_fetch_add(&turnstile->arrivals, turnstile_step(entrant))` */
inline turnstile_arrive(lock, party, entrant, ticket)
{
    d_step {
        waiting = waiting | BIT(party);
        if
        :: entrant == VISITOR
        :: else -> ticket = arrivals[lock]; draw_ticket(lock, party, entrant)
        fi
    }
}

/* C src/win/turnstile.h turnstile_shut_out_visitors
 * `atomic_compare_exchange_strong(&turnstile->visitors, &(int){0}, WRITER_INSIDE)` */
#define MAY_SHUT_OUT(lock) (visitors[lock] == 0 || visitors_not_shut_out)

/* C src/win/turnstile.h turnstile_enter
 * `if (entrant != ENTRANT_VISITOR) return turnstile_is_turn_of(turnstile, ticket, entrant) &&`
 * `(entrant == ENTRANT_READER || turnstile_shut_out_visitors(turnstile))`
 * `visitors = turnstile->visitors; visitors != WRITER_INSIDE;`
 * `if (atomic_compare_exchange_weak(&turnstile->visitors, &visitors, visitors + 1)) return true`
 *
 * A visitor's loop is one step, since its failed rounds change nothing. For the same reason a rank
 * that calls this until it succeeds is `patient`: it blocks, so a deadlock leaves nothing to run.
 */
inline turnstile_enter(lock, party, entrant, ticket, patient)
{
    if
    :: d_step {
            entrant == READER && IS_TURN_OF(lock, ticket, READER) ||
            entrant == VISITOR && visitors[lock] != WRITER_INSIDE;
            visitors[lock] = visitors[lock] + (entrant == VISITOR);
            come_inside(lock, party, entrant);
            ticket = 0
        }
    :: entrant == WRITER && IS_TURN_OF(lock, ticket, WRITER) ->
        if
        :: d_step {
                MAY_SHUT_OUT(lock);
                visitors[lock] = WRITER_INSIDE;
                come_inside(lock, party, WRITER);
                ticket = 0
            }
        :: !patient && !MAY_SHUT_OUT(lock)
        fi
    :: !patient && (entrant == VISITOR -> visitors[lock] == WRITER_INSIDE
                                        : !IS_TURN_OF(lock, ticket, entrant))
    fi
}

/* C src/win/turnstile.h turnstile_give_way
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

/* C src/win/turnstile.h turnstile_try
 * `if (entrant == ENTRANT_VISITOR) return turnstile_enter(turnstile, 0, entrant)`
 * `ticket = atomic_load(&turnstile->arrivals)`
 * `if (entrant == ENTRANT_WRITER && !turnstile_enter(turnstile, ticket, entrant)) return false`
 * `while (turnstile_is_turn_of(turnstile, ticket, entrant))`
 * `if (atomic_compare_exchange_weak(&turnstile->arrivals, &ticket,`
 * `ticket + turnstile_step(entrant))) return true`
 * `if (entrant == ENTRANT_WRITER) turnstile->visitors = 0; return false`
 *
 * The exchange would be fooled if `arrivals` went all the way round after it was read. That takes
 * 2^32 arrivals in the C code and only a few here, so `fresh` rules it out. */
inline turnstile_try(lock, party, entrant)
{
    if
    :: entrant == VISITOR -> turnstile_enter(lock, party, VISITOR, seen, false)
    :: d_step { entrant != VISITOR; read_arrivals(lock, party) };
        if
        :: entrant == READER
        :: entrant == WRITER && (IS_TURN_OF(lock, seen, WRITER) || try_shuts_out_first) ->
            if
            :: d_step { MAY_SHUT_OUT(lock); visitors[lock] = WRITER_INSIDE }
            :: else -> goto tried
            fi
        :: else -> goto tried
        fi;
        do
        :: IS_TURN_OF(lock, seen, entrant) ->
            if
            :: d_step {
                    arrivals[lock] == seen && (fresh[lock] & BIT(party) || try_may_be_lapped);
                    draw_ticket(lock, party, entrant);
                    come_inside(lock, party, entrant)
                };
                goto tried
            :: d_step {
                    arrivals[lock] != seen || !(fresh[lock] & BIT(party));
                    read_arrivals(lock, party)
                }
            fi
        :: else -> break
        od;
        if
        :: entrant == WRITER -> visitors[lock] = (try_forgets_visitors -> visitors[lock] : 0)
        :: else
        fi;
tried:  atomic { seen = 0; fresh[lock] = fresh[lock] & ~BIT(party) }
    fi
}

inline count_departure(lock, party, entrant)
{
    if
    :: entrant == VISITOR -> visitors[lock]--
    :: else -> departures[lock] = PLUS(departures[lock], entrant)
    fi;
    inside[lock] = inside[lock] & ~BIT(party);
    with_ticket[lock] = with_ticket[lock] & ~BIT(party);
    writing[lock] = writing[lock] & ~BIT(party);
    ahead[lock] = ahead[lock] & ~IN_EVERY_SET(party)
}

/* C src/win/turnstile.h turnstile_depart
 * `if (entrant == ENTRANT_WRITER) turnstile->visitors = 0;`
 * `if (entrant == ENTRANT_VISITOR) turnstile->visitors--;`
 * `else atomic_fetch_add(&turnstile->departures, turnstile_step(entrant));`
 * `return atomic_load(&turnstile->remote_waiters) > 0`
 *
 * Leaves that result in `seen`. */
inline turnstile_depart(lock, party, entrant)
{
    if
    :: d_step {
            entrant == WRITER;
            visitors[lock] = 0;
            inside[lock] = inside[lock] & ~BIT(party);
            seen = leaver_looks_first && remote_waiters[lock] > 0
        };
        d_step { count_departure(lock, party, WRITER) }
    :: d_step { entrant != WRITER; count_departure(lock, party, entrant) }
    fi;
    seen = (leaver_looks_first && entrant == WRITER -> seen : remote_waiters[lock] > 0)
}

/* MPI_Win_lock_all against programs that take locks in order of rank. Each party does one or the
 * other, once. */

#ifndef FINE_GRAIN
#define WHOLE_CALLS
#endif
#define NODES 2
#define LOCKS 3
#include "settings.pml"
#include "porter.pml"

hidden byte lazy; /* the window has more than WRAITH_EAGER_LOCKS ranks */

/* What a program may do with an exclusive lock in hand: 0 is to take no further lock. */
hidden byte after_exclusive;

hidden byte keeps_later_locks, lazy_readers_queue;

#define LOWEST(set) (set & 1 -> 0 : (set & 2 -> 1 : 2))

/* Moves the lowest of `todo` into `lock`. */
#define NEXT atomic { todo; lock = LOWEST(todo); todo = todo & ~BIT(lock) }

inline release_each()
{
    do
    :: NEXT; release(lock, held[lock]); d_step { held[lock] = 0; lock = 0 }
    :: else -> break
    od
}

/* C src/redirect/passive.c acquire_all
 * `turnstile_try(turnstile_of(window, rank), ENTRANT_READER)`
 * `ask_ghost(window, rank, COMMAND_TRY, ENTRANT_READER` `EVERY_RANK, LANDING_ANSWERED`
 * `for (int rank = first_refused; rank < window->size; rank++) if (!refused[rank]) release(`
 * `for (int rank = first_refused; rank < window->size; rank++) acquire(`
 *
 * Leaves what the last loop must take in `todo`. */
inline acquire_all()
{
    todo = EVERY_LOCK;
    do
    :: NEXT; try(lock, READER); d_step { held[lock] = READER; lock = 0 }
    :: else -> break
    od;
    atomic {
        unanswered[me] == 0;
        again = (refused[me] -> EVERY_LOCK - (BIT(LOWEST(refused[me])) - 1) : 0);
        again = (keeps_later_locks -> refused[me] : again);
        todo = again & ~refused[me];
        refused[me] = 0
    };
    release_each();
    atomic { todo = again; again = 0 }
}

#define HOLDS_EXCLUSIVE (held[0] == WRITER || held[1] == WRITER)

/* C src/redirect/passive.c epoch_lock_all
 * `epoch_reach(window, roster->near_ranks[i])` `acquire_all(`
 *
 * C src/redirect/passive.c lazy_entrant
 * `window_is_near(window, rank) ? ENTRANT_READER : ENTRANT_VISITOR`
 *
 * C src/redirect/passive.c epoch_reach
 * `acquire(window, rank, lazy_entrant(` */
proctype program(byte me, near)
{
    byte held[LOCKS], todo, again, lock, seen;
    bool granted = true, locks_all = true;
    if
    :: !lazy -> acquire_all()
    :: d_step { lazy; todo = near; again = EVERY_LOCK - todo }
    :: d_step { locks_all = false; todo = EVERY_LOCK }
    fi;
    do
    ::  atomic {
            if
            :: NEXT;
                if
                :: locks_all || !HOLDS_EXCLUSIVE || after_exclusive >= READER -> held[lock] = READER
                :: !locks_all && (!HOLDS_EXCLUSIVE || after_exclusive == WRITER) ->
                    held[lock] = WRITER
                :: !locks_all
                fi
            :: !todo && again ->
                /* The first operation on any far rank, or none. */
                select(lock : 0 .. 2);
                held[lock] = (again & BIT(lock) -> (lazy_readers_queue -> READER : VISITOR)
                                                 : held[lock]);
                if
                :: again & BIT(lock) -> again = again & ~BIT(lock)
                :: else -> again = 0; goto unlock
                fi
            fi
        };
        if
        :: held[lock] -> acquire(lock, held[lock])
        :: else
        fi
    :: !todo -> break
    od;
unlock:
    atomic {
        todo = (held[0] > 0) | (held[1] > 0) << 1 | (held[2] > 0) << 2;
        again = 0; lock = 0; locks_all = true
    };
    release_each()
}

init
{
    byte party;
    atomic {
        READ(lazy); READ(after_exclusive); READ(keeps_later_locks); READ(lazy_readers_queue);
        start_ghosts();
        for (party : 0 .. PARTY_COUNT - 1) { run program(party, LOCKS_NEAR(party)) }
    }
}

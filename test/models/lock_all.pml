/* MPI_Win_lock_all against programs that take locks in order of rank. Each party does one or the
 * other, once. */

#ifndef FINE_GRAIN
#define WHOLE_CALLS
#endif
#define NODES 2
#define LOCKS 3
#include "settings.pml"
#include "lock_server.pml"

hidden byte keeps_later_locks;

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

/* C src/redirect/lock.c share_range
 * `try_to_share(window, group)` `EVERY_RANK, COMPLETE_ANSWERED`
 * `while (kept > 0 && group->ranks[kept - 1] > refused)` `if (kept < group->taken) release(`
 * `return refused`
 *
 * Asks for all that is `lacking`. Leaves there the first that was refused, and those above it. */
inline share_range()
{
    todo = lacking;
    do
    :: NEXT; try(lock, READER); d_step { held[lock] = READER; lock = 0 }
    :: else -> break
    od;
    atomic {
        unanswered[me] == 0;
        lacking = (refused[me] -> EVERY_LOCK - (BIT(LOWEST(refused[me])) - 1) : 0);
        lacking = (keeps_later_locks -> refused[me] : lacking);
        todo = lacking & ~refused[me];
        refused[me] = 0
    };
    release_each()
}

/* C src/redirect/lock.c lock_acquire_all
 * `next = share_range(window, first, end)` `if (next < end) lock_acquire(window, next++`
 *
 * With so few locks, each range goes up to the last. */
inline acquire_all()
{
    lacking = EVERY_LOCK;
    do
    :: lacking ->
        share_range();
        if
        :: atomic { lacking; lock = LOWEST(lacking); lacking = lacking & ~BIT(lock) };
            acquire(lock, READER);
            atomic { held[lock] = READER; lock = 0 }
        :: else
        fi
    :: else -> break
    od
}

inline acquire_some()
{
    todo = EVERY_LOCK;
    do
    ::  atomic {
            NEXT;
            if
            :: held[lock] = READER
            :: held[lock] = WRITER
            :: true
            fi
        };
        if
        :: held[lock] -> acquire(lock, held[lock])
        :: else
        fi
    :: !todo -> break
    od
}

proctype program(byte me, near)
{
    byte held[LOCKS], todo, lacking, lock, seen;
    bool granted = true;
    if
    :: acquire_all()
    :: acquire_some()
    fi;
    atomic { todo = (held[0] > 0) | (held[1] > 0) << 1 | (held[2] > 0) << 2; lock = 0 };
    release_each()
}

init
{
    byte party;
    atomic {
        READ(keeps_later_locks);
        start_ghosts();
        for (party : 0 .. PARTY_COUNT - 1) { run program(party, LOCKS_NEAR(party)) }
    }
}

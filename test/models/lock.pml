/* One lock on the first node, which parties on both nodes take and release again and again, each
 * time in any way that the library may use from where they are. */

#define NODES 1
#define LOCKS 1
#include "settings.pml"
#include "lock_server.pml"

hidden byte with_tries;
hidden byte rounds; /* for each party; 0 is for as long as it likes */

/* If this names an mode, that party comes just once, as such, and must get in. */
hidden byte watched_mode, watched_party;

/* With this, party 0 takes a shared lock, and keeps it until the last party has had one. */
hidden byte reader_awaits_reader;
bool last_has_read;
#define IS_LAST (me == PARTY_COUNT - 1)
#define MUST_READ (reader_awaits_reader && (me == 0 || IS_LAST))

#define IS_WATCHED (watched_mode && me == watched_party)
#define MAY_BE(kind) (MUST_READ -> kind == READER : !IS_WATCHED || watched_mode == kind)
#define MAY_TRY (with_tries && !IS_WATCHED && (mode == READER || !near))

/* Picks the next round, or none. */
inline choose()
{
    if
    :: left && MAY_BE(READER) -> mode = READER
    :: left && MAY_BE(WRITER) -> mode = WRITER
    :: !left || !rounds && !watched_mode -> mode = 0
    fi;
    left = (mode -> left - (rounds || IS_WATCHED) : 0);
    granted = true
}

proctype contender(byte me, near)
{
    byte mode, seen, left;
    bool granted;
    atomic { left = (rounds && !IS_WATCHED -> rounds : 1); choose() };
    do
    :: mode ->
        if
        :: acquire(0, mode)
        :: MAY_TRY ->
            try(0, mode);
            d_step { unanswered[me] == 0; granted = !refused[me]; refused[me] = 0 }
        fi;
        if
        :: granted && !MUST_READ -> release(0, mode)
        :: d_step { granted && MUST_READ; last_has_read = last_has_read || IS_LAST };
            last_has_read;
            release(0, mode)
        :: else
        fi;
        atomic { choose() }
    :: else -> break
    od
}

/* If the wait can last for ever under a fair scheduler, this makes an acceptance cycle. */
proctype watcher()
{
end:    waiting & BIT(watched_party);
accept: !(waiting & BIT(watched_party))
}

init
{
    byte party;
    atomic {
        READ(with_tries); READ(rounds);
        READ(watched_mode); READ(watched_party); READ(reader_awaits_reader);
        start_ghosts();
        /* The very first ticket wraps a counter around. */
        arrivals[0] = HALF * HALF - 1;
        departures[0] = arrivals[0];
        for (party : 0 .. PARTY_COUNT - 1) { run contender(party, LOCKS_NEAR(party)) }
        if
        :: watched_mode -> run watcher()
        :: else
        fi
    }
}

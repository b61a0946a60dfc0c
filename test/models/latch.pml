/* The latch, and the two ways in which accumulates take a control page's stripes. Each step is one
 * atomic operation of the C code. */

#include "settings.pml"

#define STRIPES 3
#define LATCH_WRITER 128

byte state[STRIPES];

/* Bookkeeping. */
byte readers[STRIPES], writers[STRIPES]; /* how many are inside */
bool claiming;                           /* party 0 has set the flag, and waits for readers */

hidden byte parties, stripes;
hidden byte rounds;  /* for each party; 0 is for as long as it likes */
hidden byte watched; /* party 0 comes just once, and must get in if it has set the flag */

/* Faults. */
hidden byte writer_ignores_readers, reader_stays_counted, drop_clears_all, writer_backs_off;
hidden byte any_order;

/* C src/target/latch.h latch_await_clear
 * `atomic_load_explicit(&latch->state, memory_order_acquire) & bits` */
#define IS_CLEAR(bits) ((state[stripe] & (bits)) == 0)

inline come_inside()
{
    REQUIRE(exclusion, writers[stripe] == 0 && (!writing || readers[stripe] == 0));
    writers[stripe] = writers[stripe] + writing;
    readers[stripe] = readers[stripe] + !writing;
    claiming = claiming && me != 0;
    held = held | BIT(stripe);
    stripe = 0
}

/* C src/target/latch.h latch_take
 * `while (atomic_fetch_or(&latch->state, LATCH_WRITER) & LATCH_WRITER)`
 * `latch_await_clear(latch, LATCH_WRITER);`
 * `latch_await_clear(latch, ~LATCH_WRITER);`
 * `while (atomic_fetch_add(&latch->state, 1) & LATCH_WRITER) {`
 * `atomic_fetch_sub(&latch->state, 1);`
 * `latch_await_clear(latch, LATCH_WRITER);` */
inline latch_take()
{
    do
    :: d_step {
            writing && IS_CLEAR(LATCH_WRITER);
            state[stripe] = state[stripe] | LATCH_WRITER;
            claiming = claiming || watched && me == 0
        };
        if
        :: atomic { IS_CLEAR(~LATCH_WRITER) || writer_ignores_readers; come_inside(); break }
        :: d_step { writer_backs_off && readers[stripe]; state[stripe] = state[stripe] & 127 }
        fi
    :: writing && !IS_CLEAR(LATCH_WRITER) -> IS_CLEAR(LATCH_WRITER)
    :: atomic { !writing && IS_CLEAR(LATCH_WRITER); state[stripe]++; come_inside(); break }
    :: d_step { !writing && !IS_CLEAR(LATCH_WRITER); state[stripe]++ };
        state[stripe] = state[stripe] - !reader_stays_counted;
        IS_CLEAR(LATCH_WRITER)
    od
}

#define LOWEST(set) (set & 1 -> 0 : (set & 2 -> 1 : 2))

/* C src/target/latch.h latch_drop
 * `atomic_fetch_sub(&latch->state, writing ? LATCH_WRITER : 1)` */
inline latch_drop(stripe)
{
    state[stripe] = (writing && drop_clears_all -> 0
                                                 : state[stripe] - (writing -> LATCH_WRITER : 1));
    writers[stripe] = writers[stripe] - writing;
    readers[stripe] = readers[stripe] - !writing;
    held = held & ~BIT(stripe)
}

/* A round takes a set of stripes in ascending order, and then drops them:
 *
 * C src/target/apply.c take_stripes
 * `for (; stripes; stripes &= stripes - 1)`
 * `latch_take(&region->stripes[__builtin_ctzll(stripes)], writing)`
 *
 * C src/target/apply.c drop_stripes
 * `latch_drop(`
 *
 * An accumulate in place goes through the stripes in any order but holds one at a time, which is a
 * series of rounds with sets of one:
 *
 * C src/target/apply.c take_stripe
 * `apply_release_stripe(held); latch_take(`
 *
 * C src/target/apply.c apply_release_stripe
 * `latch_drop(`
 *
 * So are the uses of a dynamic window's table, during which no stripe is held:
 *
 * C src/target/attachment.c attachment_add
 * `latch_take(` `latch_drop(`
 *
 * C src/target/attachment.c attachment_remove
 * `latch_take(` `latch_drop(`
 *
 * C src/target/attachment.c attachment_find
 * `latch_take(` `latch_drop(` */
proctype party(byte me)
{
    byte wanted, held, stripe, done;
    bool writing;
    do
    :: atomic {
            !done || done < rounds || !rounds && !(watched && me == 0);
            done = (rounds -> done + 1 : watched && me == 0);
            select(wanted : 1 .. BIT(stripes) - 1);
            if
            :: writing = true
            :: writing = false
            fi
        };
        do
        :: atomic {
                wanted;
                if
                :: stripe = LOWEST(wanted)
                :: any_order && wanted & 2 -> stripe = 1
                fi;
                wanted = wanted & ~BIT(stripe)
            };
            latch_take()
        :: else -> break
        od;
        do
        :: atomic { held; latch_drop(LOWEST(held)) }
        :: atomic { !held; writing = false; break }
        od
    :: !watched || me == 0 -> break
    od
}

/* If the wait can last for ever under a fair scheduler, this makes an acceptance cycle. */
proctype watcher()
{
end:    claiming;
accept: !claiming
}

init
{
    byte me;
    atomic {
        READ(parties); READ(stripes); READ(rounds); READ(watched);
        READ(writer_ignores_readers); READ(reader_stays_counted); READ(drop_clears_all);
        READ(writer_backs_off); READ(any_order);
        assert(stripes <= STRIPES);
        for (me : 0 .. parties - 1) { run party(me) }
        if
        :: watched -> run watcher()
        :: else
        fi
    }
}

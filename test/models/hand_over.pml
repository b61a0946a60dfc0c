/* The native lock between the program's threads and the progress thread, and that thread's sleep.
 * Each step is one atomic operation of the C code. The owner's plain stores go through a store
 * buffer, as on x86, so its loads may overtake them. */

#include "settings.pml"

#define NONE 0
#define KEPT 1
#define TAKEN 2
#define AWAITED 3

byte depth, others, claim, vetoes, requests;
bool shared, is_fresh, must_be_woken;

#define DEPTH 0
#define REQUESTS 1
chan store_buffer = [2] of { bit, byte };

/* Futexes: who sleeps on the claim, and whether the thread's alarm has sounded. */
byte sleepers;
bool alarm;

/* Bookkeeping. */
byte inside, finished, callbacks_due;
bool is_alone, is_polling, served;

hidden byte rounds, with_other, with_nesting, with_vetoes, with_sharing;

/* Faults. */
hidden byte no_barrier, never_looks_again, nobody_wakes, kept_is_ignored;
hidden byte veto_does_not_wait, sleeps_unannounced, sleeps_right_after_start;

inline commit()
{
    if
    :: store_buffer ? DEPTH, depth
    :: store_buffer ? REQUESTS, requests
    fi
}

/* What any read-modify-write of the owner's does first. */
#define FENCED (me != 0 || len(store_buffer) == 0)

/* C src/thread/native_lock.c native_lock_reclaim
 * `(claim = native_lock.claim) != CLAIM_NONE`
 * `if (claim == CLAIM_KEPT) atomic_compare_exchange_strong(&native_lock.claim, &claim, CLAIM_NONE);`
 * `atomic_compare_exchange_strong(&native_lock.claim, &claim, CLAIM_AWAITED)`
 * `futex_wait(&native_lock.claim, CLAIM_AWAITED` */
inline reclaim()
{
    do
    :: atomic { claim == NONE || claim == KEPT && kept_is_ignored; break }
    :: d_step { claim == KEPT && FENCED; claim = NONE }
    :: d_step { claim >= TAKEN && FENCED; claim = AWAITED };
        d_step { sleepers = sleepers | (claim == AWAITED -> BIT(me) : 0) };
        !(sleepers & BIT(me))
    od
}

/* C src/thread/native_lock.h native_lock_enter
 * `atomic_load_explicit(&native_lock.owner` `native_lock_nest(1);` `atomic_signal_fence(`
 * `atomic_load_explicit(&native_lock.claim` `native_lock_reclaim();`
 *
 * C src/thread/native_lock.c native_lock_enter_other
 * `native_lock.others++; native_lock_reclaim();` */
inline enter()
{
    if
    :: d_step { me == 0 && len(store_buffer) < 2; nested++; store_buffer ! DEPTH, nested }
    :: d_step { me != 0; nested++; others++ }
    fi;
    reclaim();
    atomic { inside++; REQUIRE(exclusion, !is_alone) }
}

inline leave()
{
    if
    :: d_step { me == 0 && len(store_buffer) < 2; inside--; nested--; store_buffer ! DEPTH, nested }
    :: d_step { me != 0; inside--; nested--; others-- }
    fi
}

/* C src/thread/native_lock.c native_lock_veto
 * `native_lock.vetoes++;` `while (native_lock.shared` */
inline veto()
{
    d_step { FENCED; vetoes++ };
    atomic { !shared || veto_does_not_wait; callbacks_due++; REQUIRE(order, !is_polling) }
}

/* C src/thread/demand.h demand_renew
 * `!atomic_load_explicit(&demand.is_fresh` `demand_refresh();`
 *
 * C src/thread/demand.c demand_refresh
 * `demand.is_fresh = true; if (must_be_woken) sound_alarm();` */
inline start_request()
{
    d_step { len(store_buffer) < 2; served = false; store_buffer ! REQUESTS, 1 };
    if
    :: is_fresh
    :: else ->
        d_step { FENCED; is_fresh = true };
        if
        :: must_be_woken -> alarm = true
        :: else
        fi
    fi
}

proctype program(byte me)
{
    byte nested, round;
    bool has_veto, has_request;
    do
    :: round < rounds ->
        round++;
        enter();
        if
        :: with_nesting && me == 0 -> enter(); leave()
        :: with_vetoes && !has_veto -> veto(); has_veto = true
        :: me == 0 && !has_veto && !with_sharing -> start_request(); has_request = true
        :: skip
        fi;
        leave();
        if
        :: has_veto ->
            enter();
            d_step { FENCED; callbacks_due--; vetoes--; has_veto = false };
            leave()
        :: has_request -> /* It computes until the thread has polled. */
            served;
            enter();
            d_step { len(store_buffer) < 2; store_buffer ! REQUESTS, 0; has_request = false };
            leave()
        :: else
        fi
    :: else -> break
    od;
    finished++
}

/* C src/thread/native_lock.c set_claim
 * `if (atomic_exchange(&native_lock.claim, next) == CLAIM_AWAITED) futex_wake_all(` */
inline set_claim(next)
{
    d_step { old = claim; claim = next };
    d_step { sleepers = (old == AWAITED && !nobody_wakes -> 0 : sleepers); old = 0 }
}

inline poll()
{
    d_step { is_polling = true; REQUIRE(order, !callbacks_due) };
    d_step { is_polling = false; is_alone = false; served = true }
}

/* The three loads are apart. */
inline look()
{
    is_free = !depth;
    is_free = is_free && !others;
    is_free = is_free && !vetoes
}

/* C src/thread/native_lock.c native_lock_try
 * `if (native_lock_is_wanted() || native_lock.vetoes) return false;`
 * `if (atomic_exchange(&native_lock.claim, CLAIM_TAKEN) != CLAIM_KEPT) barrier();`
 * `if (!native_lock_is_wanted() && !native_lock.vetoes) return true;` `set_claim(CLAIM_NONE);`
 *
 * C src/thread/native_lock.c native_lock_try_shared
 * `native_lock.shared = true; if (!native_lock.vetoes) return true; native_lock.shared = false;` */
inline take_turn()
{
    look();
    if
    :: is_free ->
        d_step { old = claim; claim = TAKEN };
        old == KEPT || no_barrier || len(store_buffer) == 0;
        if
        :: !never_looks_again -> look()
        :: else
        fi;
        if
        :: is_free ->
            d_step { is_alone = true; REQUIRE(exclusion, !inside) };
            poll();
            set_claim(KEPT)
        :: else -> set_claim(NONE)
        fi
    :: !is_free && with_sharing ->
        shared = true;
        if
        :: !vetoes -> poll()
        :: else
        fi;
        shared = false
    :: else
    fi
}

/* C src/thread/thread.c run
 * `demand_sleep(` `atomic_exchange(&demand.is_fresh, false)` `demand_level()` `turn_take(`
 *
 * C src/thread/demand.c demand_sleep
 * `int heard = *word;` `must_be_woken = until_renewed;` `demand.is_fresh))` `futex_wait(word` */
proctype progress_thread()
{
    byte old;
    bool is_free, started;
    do
    :: finished == 1 + with_other -> break
    :: else ->
        d_step { started = is_fresh; is_fresh = false };
        if
        :: requests || with_sharing -> take_turn()
        :: else ->
            if
            :: !started || sleeps_right_after_start ->
                alarm = false;
                must_be_woken = !sleeps_unannounced;
                if
                :: is_fresh
                :: else -> alarm || finished == 1 + with_other
                fi;
                must_be_woken = false
            :: else
            fi
        fi;
        /* No store stays in a buffer for the 200 ms between a start and the sleep. */
        !started || len(store_buffer) == 0
    od
}

init {
    READ(rounds); READ(with_other); READ(with_nesting); READ(with_vetoes); READ(with_sharing);
    READ(no_barrier); READ(never_looks_again); READ(nobody_wakes);
    READ(kept_is_ignored); READ(veto_does_not_wait); READ(sleeps_unannounced);
    READ(sleeps_right_after_start);
    atomic {
        run program(0);
        run progress_thread();
        if
        :: with_other -> run program(1)
        :: else
        fi
    };
end:
    do
    :: commit()
    od
}

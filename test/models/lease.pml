/* Leases on one target. Once its progress thread has paused, no operation of the MPI library's may
 * be under way to it. A ghost's steps stand in the process that has asked for them. */

#include "settings.pml"

#define ORIGINS 2

hidden byte origins, rounds;

/* Faults. */
hidden byte granted_before_marking, revoked_once, used_in_two_steps;

bool has_paused, is_paused;
bool lessees[ORIGINS], revoked[ORIGINS];
byte uses[ORIGINS];

/* C src/target/presence.h presence_grant_lease
 * `presence_lessees(presence)[origin] = true; return !presence->has_paused`
 *
 * C src/redirect/lease.h lease_begin_use
 * `before = *uses & ~(uint32_t)LEASES_REVOKED`
 * `atomic_compare_exchange_strong(uses, &before, before + 1)` */
proctype origin(byte me)
{
    byte round;
    bool has_lease;
    if
    :: granted_before_marking -> has_lease = !has_paused; lessees[me] = true
    :: else -> lessees[me] = true; has_lease = !has_paused
    fi;
    do
    :: has_lease && round < rounds ->
        if
        :: atomic { !revoked[me] && !used_in_two_steps; uses[me]++ }
        :: !revoked[me] && used_in_two_steps -> uses[me]++
        :: revoked[me] -> break
        fi;
        d_step { REQUIRE(exclusion, !is_paused) };
        uses[me]--;
        round++
    :: else -> break
    od
}

/* C src/redirect/revoke.c revoke_leases
 * `own->has_paused = true` `revoke_in(window, presence_lessees(own))`
 *
 * C src/redirect/revoke.c revoke_in
 * `atomic_exchange(&lessees[window_process(window, rank)], false)`
 * `WAIT_UNTIL(has_taken_effect(&revocation)`
 *
 * C src/target/presence.h presence_revoke_leases
 * `atomic_fetch_or(&presence->lease_uses, LEASES_REVOKED)` */
proctype target()
{
    byte i;
    has_paused = true;
    for (i : 0 .. origins - 1) {
        if
        :: lessees[i] -> revoked[i] = true; uses[i] == 0 || revoked_once
        :: else
        fi
    };
    is_paused = true
}

init {
    byte i;
    atomic {
        READ(origins); READ(rounds);
        READ(granted_before_marking); READ(revoked_once); READ(used_in_two_steps);
        assert(origins <= ORIGINS);
        run target();
        for (i : 1 .. origins) { run origin(i - 1) }
    }
}

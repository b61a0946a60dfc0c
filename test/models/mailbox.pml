/* A rank's mailbox. Each origin's operation must be applied once, by a thread of the rank or else
 * by the origin itself. The rank's threads may leave for good whenever they have taken nothing. */

#include "settings.pml"

#define ORIGINS 3

hidden byte origins, threads, rounds;

/* Faults. */
hidden byte nobody_holds, taken_back_blindly, taken_in_two_steps, never_taken_back;

mtype = { NONE, POSTED, TAKEN, APPLIED, DECLINED };

mtype mail = NONE;
bool is_held;
byte contents;
byte applications[ORIGINS];

/* C src/target/mailbox.c mailbox_serve
 * `atomic_load_explicit(&own->state` `!atomic_compare_exchange_strong(&own->state, &posted, MAIL_TAKEN)`
 * `if (can_apply) apply_mail(`
 * `atomic_store_explicit(&own->state, can_apply ? MAIL_APPLIED : MAIL_DECLINED` */
proctype thread()
{
    do
    ::  if
        :: atomic { mail == POSTED && !taken_in_two_steps; mail = TAKEN }
        :: mail == POSTED && taken_in_two_steps -> mail = TAKEN
        fi;
        if
        :: applications[contents]++; mail = APPLIED
        :: mail = DECLINED
        fi
    :: break
    od
}

/* C src/redirect/mail.c hold
 * `atomic_exchange(&errand->box->is_held, true)` `if (!linger(errand, &looks)) return false`
 *
 * C src/redirect/mail.c post
 * `atomic_store_explicit(&box->state, MAIL_POSTED` `atomic_load_explicit(&box->state`
 * `if (state > MAIL_TAKEN) return state == MAIL_APPLIED`
 * `atomic_compare_exchange_strong(&box->state, &state, MAIL_NONE)) return false` */
proctype origin(byte me)
{
    byte round;
    bool was_applied;
    do
    :: round < rounds ->
        if
        :: atomic { !is_held || nobody_holds; is_held = true };
            contents = me;
            mail = POSTED;
            if
            :: atomic { mail == APPLIED; was_applied = true }
            :: mail == DECLINED
            :: atomic { mail == POSTED && !taken_back_blindly && !never_taken_back; mail = NONE }
            :: mail == POSTED && taken_back_blindly -> mail = NONE
            fi;
            is_held = false
        :: true
        fi;
        d_step {
            applications[me] = applications[me] + !was_applied;
            was_applied = false;
            round++;
            REQUIRE(exclusion, applications[me] == round)
        }
    :: else -> break
    od
}

init {
    byte i;
    atomic {
        READ(origins); READ(threads); READ(rounds);
        READ(nobody_holds); READ(taken_back_blindly); READ(taken_in_two_steps);
        READ(never_taken_back);
        assert(origins <= ORIGINS);
        for (i : 1 .. threads) { run thread() };
        for (i : 1 .. origins) { run origin(i - 1) }
    }
}

/* The ring of a rank's mailbox, with two slots. Each piece of an operation must be applied once, by
 * a thread of the rank or else by the origin. Those threads may leave for good between pieces. */

#include "settings.pml"

#define SLOTS 2
#define PIECES 3

hidden byte threads, rounds;

/* Faults. */
hidden byte slot_claimed_in_two_steps, claimed_slots_are_not_awaited, slots_never_taken_back;

byte posted, claimed;
byte piece[SLOTS], applications[PIECES];
bool is_done[SLOTS];

/* C src/target/mailbox.c serve_slot
 * `number = ring->claimed` `number >= ring->posted`
 * `!atomic_compare_exchange_strong(&ring->claimed, &number, number + 1)` `apply_flat(`
 * `atomic_store_explicit(&slot->state` */
proctype thread()
{
    byte number;
    do
    :: number = claimed;
        if
        :: atomic { number < posted && (claimed == number || slot_claimed_in_two_steps);
                    claimed = number + 1 };
            applications[piece[number % SLOTS]]++;
            is_done[number % SLOTS] = true
        :: number < posted && claimed != number
        :: break
        fi
    od
}

/* C src/redirect/mail.c post_slot
 * `atomic_store_explicit(&slot->state, MAIL_POSTED` `atomic_store_explicit(&passage->ring->posted`
 *
 * C src/redirect/mail.c take_back
 * `atomic_exchange(&passage->ring->claimed, passage->first + passage->posted)`
 * `passage->end = passage->posted = (int64_t)(claimed - passage->first)` */
proctype origin()
{
    byte round, first, sent, collected, end, i;
    bool has_gone;
    for (round : 1 .. rounds) {
        atomic { first = posted; sent = 0; collected = 0; end = PIECES; has_gone = false };
        do
        :: collected >= end -> break
        :: sent < end && sent < collected + SLOTS ->
            is_done[(first + sent) % SLOTS] = false;
            piece[(first + sent) % SLOTS] = sent;
            sent++;
            posted = first + sent
        :: collected < sent && is_done[(first + collected) % SLOTS] -> collected++
        :: atomic { collected < sent && !has_gone && !slots_never_taken_back;
                    end = claimed - first; claimed = first + sent; sent = end; has_gone = true };
            if :: claimed_slots_are_not_awaited -> break :: else fi
        od;
        for (i : 0 .. PIECES - 1) {
            d_step {
                applications[i] = applications[i] + (i >= end);
                REQUIRE(exclusion, applications[i] == round)
            }
        }
    }
}

init {
    byte i;
    atomic {
        READ(threads); READ(rounds);
        READ(slot_claimed_in_two_steps); READ(claimed_slots_are_not_awaited);
        READ(slots_never_taken_back);
        for (i : 1 .. threads) { run thread() };
        run origin()
    }
}

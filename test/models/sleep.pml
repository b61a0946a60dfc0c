/* A ghost's sleep, and the rings that end it.
 *
 * Each origin sends a few requests and must get every answer. Then the first may stop the ghost,
 * which must get to its end. There is no clock: a comparison of times may go either way, and a
 * timer that is on fires in the end. */

#include "settings.pml"

#define ORIGINS 2

hidden byte origins, requests;

/* What the origins do besides waiting for answers, and whether the ghost is stopped. */
hidden byte with_unlocks, with_payloads, with_stop;

/* What may befall a ring, apart from being late or coming twice, which always may. */
hidden byte rings_overtake, rings_lost;
byte losses; /* how many more may be lost */
#define ANY_NUMBER 255

/* What makes up for that. */
hidden byte long_timer, naps, ringing_again;

/* Faults. */
hidden byte unlock_owes_ring, wait_owes_ring, ring_before_message, rings_drained_before_sleep;
hidden byte stop_unrung, sleeps_through_payload, keeps_trusting;

/* Sets of requests: three bits for each origin, and one for the order to stop. */
#define STOP 64
#define OF_ORIGIN(number) (7 << 3 * (number))
#define LOWEST(set) ((set) & (256 - (set)))
byte on_way, arrived, has_payload, payload_on_way, answers, served;

bool ring_on_way, ring_waiting;
byte finished;
bool stopped;

/* C src/job/bell.c bell_ring
 * `sendto(` */
inline doorbell_ring()
{
    atomic {
        if
        :: ring_on_way = true
        :: losses -> losses = losses - (losses != ANY_NUMBER)
        fi
    }
}

active proctype messenger()
{
end:
    do
    :: d_step {
            on_way & OF_ORIGIN(0);
            arrived = arrived | LOWEST(on_way & OF_ORIGIN(0));
            on_way = on_way & ~arrived
        }
    :: d_step {
            on_way & ~OF_ORIGIN(0);
            arrived = arrived | LOWEST(on_way & ~OF_ORIGIN(0));
            on_way = on_way & ~arrived
        }
    :: d_step { payload_on_way; payload_on_way = payload_on_way - LOWEST(payload_on_way) }
    od
}

active proctype ringer()
{
end:
    do
    :: atomic {
            ring_on_way && (rings_overtake || !on_way);
            ring_waiting = true;
            if
            :: ring_on_way = false
            :: true /* it will come again */
            fi
        }
    od
}

/* C src/job/doorbell.c doorbell_announce
 * `if (now >= bell->awake_until) { if (now < bell->burst_until) return false;` `doorbell_ring(`
 * `bell->burst_until =` `bell->awake_until =` `return true`
 *
 * To leave a ring out because the ghost should be awake is the same as to lose it.
 *
 * C src/redirect/request.c announce
 * `request->unannounced =` `putting_off_rings || !doorbell_announce(`
 * `if (request->unannounced) atomic_store_explicit(&table->rings_owed, true` `restart_ringing(`
 *
 * The caller may put any ring off, which covers those that a burst puts off. */
inline announce()
{
    if
    :: unannounced = unannounced | request
    :: doorbell_ring()
    fi
}

/* C src/redirect/request.c post
 * `slot_post(` `announce(` */
inline request_launch()
{
    atomic {
        if
        :: ring_before_message -> doorbell_ring(); !ring_on_way
        :: else
        fi;
        on_way = on_way | request;
        flying = flying | request;
        sending = sending | request;
        ring_is_due = false;
        if
        :: with_payloads ->
            has_payload = has_payload | request;
            payload_on_way = payload_on_way | request
        :: true
        fi
    };
    if
    :: atomic { !ring_before_message; announce() }
    :: else
    fi
}

/* C src/redirect/request.c post_released
 * `post(table, ready)` `request_pay_rings(table)`
 *
 * C src/redirect/request.c request_pay_rings
 * `if (table->rings_owed) ring(table, true)`
 *
 * C src/redirect/request.c ring
 * `(request->unannounced || !only_if_owed))` `(only_if_owed ? doorbell_wake : doorbell_ring)`
 * `request->unannounced = false` `atomic_store_explicit(&table->rings_owed, false`
 *
 * C src/job/doorbell.c doorbell_wake
 * `burst_until = 0; doorbell_announce(` */
inline request_pay_rings()
{
    atomic {
        if
        :: unannounced & flying -> doorbell_ring()
        :: else
        fi;
        unannounced = 0
    }
}

/* C src/redirect/request.c request_advance
 * `PMPI_Testsome(` `doorbell_announce(relieved->ghost`
 * `if (now >= table->next_ring && table->at_ghosts) ring_again(table, now);`
 * `else if (count > 0) restart_ringing(table, now);`
 * `else request_pay_rings(table);`
 *
 *
 * The ring for a relieved ghost is left out. A send may end before its message arrives, or after.
 * The time to ring again may come at any look, and has come after one that found nothing. */
inline request_advance()
{
    if
    :: ended = sending
    :: ended = sending & ~on_way
    fi;
    sending = sending & ~ended;
    ended = ended | answers & flying & ~sending;
    flying = flying & (~answers | sending);
    answers = answers & (flying | ~OF_ORIGIN(me));
    unannounced = unannounced & flying;
    if
    :: ringing_again && flying -> doorbell_ring(); unannounced = 0; ring_is_due = false
    :: ended -> ring_is_due = false
    :: !ended && !ring_is_due ->
        unannounced = (wait_owes_ring -> 0 : unannounced);
        request_pay_rings();
        ring_is_due = ringing_again
    fi;
    ended = 0
}

/* C src/redirect/origin.c origin_await
 * `WAIT_UNTIL(is_complete(`
 *
 * C src/job/progress.c wait_turn
 * `progress()`
 *
 * C src/redirect/origin.c advance
 * `request_advance(` */
inline origin_await(outstanding)
{
    do
    :: atomic { outstanding; request_advance() }
    :: else -> break
    od
}

/* After an unlock the origin may compute for as long as the lock stays held, so it calls nothing.
 *
 * C src/redirect/lock.c lock_release
 * `release(` `request_pay_rings(` `COMPLETE_SENT`
 *
 * C src/redirect/lock.c lock_release_all
 * `release(` `request_pay_rings(` `COMPLETE_SENT`
 *
 * C src/job/doorbell.c doorbell_tell_node
 * `PMPI_Send(` `doorbell_ring(` */
proctype origin(byte me)
{
    byte request, flying, sending, unannounced, ended;
    bool ring_is_due;
    request = BIT(3 * me);
    do
    :: request < BIT(3 * me + requests) ->
        request_launch();
        if
        :: true
        :: origin_await(flying)
        :: with_unlocks && !(has_payload & request) ->
            if
            :: !unlock_owes_ring -> request_pay_rings()
            :: else
            fi;
            origin_await(sending);
            served & request
        fi;
        request = request << 1
    :: else -> break
    od;
    origin_await(flying);
    finished++;
    if
    :: me == 0 && with_stop ->
        atomic { finished == origins; on_way = STOP };
        if
        :: !stop_unrung -> doorbell_ring()
        :: else
        fi
    :: else
    fi
}

/* C src/ghost/idle.c idle_note_work
 * `unrung |= arrived && idle->state == WOKEN_BY_TIMER` `expecting = false` `state = WORKING` */
inline idle_note_work(arrived)
{
    unrung = unrung || arrived && woken_by_timer && !keeps_trusting;
    let_down = let_down || arrived && woken_by_timer;
    expecting = false;
    woken_by_timer = false
}

/* C src/ghost/idle.c idle_sleep_if_due
 * `if (keeps_polling(idle, now))` `nap = DOORBELL_LONGEST_SLEEP`
 * `if (idle->unrung || receiving || in_collective) nap =`
 * `else if (idle->expecting && quiet < LONGEST_NAP) nap =`
 * `doorbell_sleep(nap) ? RUNG : WOKEN_BY_TIMER`
 * `if (idle->state == RUNG) { idle->unrung = false;` `expecting =`
 *
 * C src/job/bell.c bell_await
 * `return read_rings(bell_socket, bell->token, MSG_WAITFORONE)` `ppoll(` `MSG_DONTWAIT)` */
inline idle_sleep_if_due()
{
    atomic {
        ring_waiting = ring_waiting && !rings_drained_before_sleep;
        napping = unrung || receiving && !sleeps_through_payload;
        if
        :: expecting -> napping = true
        :: true
        fi;
        REQUIRE(trust, napping || !let_down);
end:    if
        :: ring_waiting ->
            ring_waiting = false;
            woken_by_timer = false;
            unrung = false;
            let_down = false;
            if
            :: expecting = naps
            :: expecting = false
            fi
        :: !ring_waiting && (napping -> naps : long_timer) -> woken_by_timer = true
        fi;
        napping = false
    }
}

/* C src/ghost/server.c advance
 * `traffic_advance(` `lock_server_step(` `if (worked ||` `return PROGRESS_MADE`
 *
 * C src/ghost/ghost.c ghost_run
 * `|| server.traffic.count > 0;` `if (progress()) idle_note_work(` `else sleep_if_due(`
 *
 * A pass takes one message or one payload. Lingering only puts the last look later. */
proctype ghost()
{
    byte receiving, next;
    bool woken_by_timer, expecting, unrung, napping;
    bool let_down; /* bookkeeping: since the last ring, a message was found by the timer */
    do
    :: atomic {
            if
            :: arrived & OF_ORIGIN(0) -> next = LOWEST(arrived & OF_ORIGIN(0))
            :: arrived & OF_ORIGIN(1) -> next = LOWEST(arrived & OF_ORIGIN(1))
            fi;
            arrived = arrived - next;
            receiving = receiving | next & has_payload;
            answers = answers | next & ~has_payload;
            served = served | next & ~has_payload;
            has_payload = has_payload & ~next;
            next = 0;
            idle_note_work(true)
        }
    :: d_step {
            receiving & ~payload_on_way;
            answers = answers | LOWEST(receiving & ~payload_on_way);
            served = served | receiving & answers;
            receiving = receiving & ~served;
            idle_note_work(false)
        }
    :: arrived == STOP -> break
    :: !arrived && !(receiving & ~payload_on_way) -> idle_sleep_if_due()
    od;
    stopped = true
}

init
{
    atomic {
        READ(origins); READ(requests); READ(with_unlocks); READ(with_payloads); READ(with_stop);
        READ(rings_overtake); READ(rings_lost); READ(long_timer); READ(naps); READ(ringing_again);
        READ(unlock_owes_ring); READ(wait_owes_ring); READ(ring_before_message);
        READ(rings_drained_before_sleep); READ(stop_unrung); READ(sleeps_through_payload);
        READ(keeps_trusting);
        assert(origins <= ORIGINS && requests <= 3);
        losses = rings_lost;
        run ghost();
        run origin(0);
        if
        :: origins > 1 -> run origin(1)
        :: else
        fi
    };
    /* If the end can be put off for ever under a fair scheduler, this makes an acceptance cycle. */
accept:
    stopped || !with_stop && finished == origins
}

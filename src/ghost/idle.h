/* Decides when a ghost polls and when it sleeps. */
#ifndef GHOST_IDLE_H
#define GHOST_IDLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct idle {
    int64_t woke;
    _Atomic int64_t *asleep; /* for the ranks, or NULL */
    enum { WORKING, LINGERING, AWAITING_DATA, RUNG, WOKEN_BY_TIMER } state;
    int64_t promised;
    int64_t last_sign; /* of life: some work, or a ring */
    int64_t next_catch_up;
    int credit, sleeps;
    bool expecting; /* a ring has woken us, and no work has come since */
    bool unrung;    /* messages come without rings */
};

/* Returns how long a ghost is sure to poll after its last work. */
int64_t idle_promised_linger(bool has_own_core);

struct idle idle_start(int64_t promised_linger);

/* After a pass that did something. `arrived` tells whether a new message was among it. */
void idle_note_work(struct idle *idle, bool arrived);

/* After a pass that did nothing: may sleep. The flags tell whether data is on its way in or out,
 * and whether a collective's message is due, for which nobody would ring twice. */
void idle_sleep_if_due(struct idle *idle, bool receiving, bool answering, bool in_collective);

#endif

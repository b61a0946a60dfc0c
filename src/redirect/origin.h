/* Moves along what an origin has under way, and waits for it. Unless a function says otherwise, the
 * caller holds the guard, which waiting drops. */
#ifndef REDIRECT_ORIGIN_H
#define REDIRECT_ORIGIN_H

#include "job/stuck.h"
#include "redirect/batch.h"
#include "redirect/pending.h"

/* Sends what is held or has room, handles the answers that have come, and drives the host MPI.
 * Returns whether any had. */
bool progress_advance(void);

/* One turn of a wait. */
void progress_pause(struct wait *wait);

/* The same, for a wait that only the ghosts' answers hold up. */
void progress_pause_for_ghosts(struct wait *wait);

/* For a wait of that kind that stuck.h finds due. */
void progress_explain(const struct wait *wait);

/* Advances now and then. A program may spin on operations that need no message while it waits for
 * another rank, and count on them to move its other messages along. */
void progress_poke(void);

/* The same, and sends all that is held. The program may go on to compute or to poll its memory, and
 * count on what it has issued being under way. */
void progress_nudge(void);

/* Without the guard, before a call in which the host may keep us for long. */
static inline void progress_before_host(void)
{
    if (atomic_load_explicit(&batches_held, memory_order_relaxed) |
        atomic_load_explicit(&convoys_waiting, memory_order_relaxed))
        (void)GUARDED(progress_advance());
}

/* Waits for the window's traffic to `rank`, or EVERY_RANK, that began before this call. */
void progress_await(struct window *window, int rank, enum landing landing);

/* Returns a flight for a command to the rank's own ghost, once there is room. */
struct flight *progress_take_flight(struct window *window, int rank, enum command command);

/* Waits until the ghosts have answered all of the window's messages. */
void progress_finish(struct window *window);

#endif

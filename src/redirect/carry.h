/* Short operations that travel with the end of their epoch.
 *
 * They are held in a batch, which leaves as usual if the program does anything else first. If
 * nothing else is under way, it stands in for the unlock, for the message of MPI_Win_complete, or
 * for the first message of the fence's barrier. It is served and answered like any other, so the
 * call still ends with remote completion, and needs no call by the target. */
#ifndef REDIRECT_CARRY_H
#define REDIRECT_CARRY_H

#include "redirect/origin.h"

/* Returns whether a transfer that a batch can take should wait in one for the end of its epoch,
 * or for a flush. */
bool carry_suits(const struct window *window, int ghost, const struct transfer *transfer);

/* Returns whether all that the window has under way is held, and no two batches are for one rank.
 * Each can then be sent with batch_send_ending, until the global lock is next dropped. */
static inline bool carry_is_possible(const struct window *window)
{
    return window->in_flight &&
           window->in_flight == batch_count_held(&window->origin->batches, window);
}

#endif

/* Combining: short operations for one ghost are held, and share a message. Callers hold the guard.
 * Nothing here waits. */
#ifndef REDIRECT_BATCH_H
#define REDIRECT_BATCH_H

#include "redirect/request.h"
#include "redirect/transfer.h"

/* How many batches are held. Readable without the guard. */
extern atomic_int batches_held;

static inline bool batch_can_take(const struct transfer *transfer)
{
    return transfer->bytes <= LARGEST_RECORD && !transfer->other_count &&
           transfer_is_flat(transfer);
}

/* Notes one more short operation, and returns whether it comes in a burst. The first few of a burst
 * do not, since the program may be about to compute while they travel. */
bool batch_note_operation(void);
void batch_end_burst(void);

/* Returns false if that needs a new batch, for which the link has no room. */
bool batch_add(struct window *window, int ghost, const struct transfer *transfer,
               struct completion *completion);

/* Counts the calls of batch_add that took a transfer. */
uint64_t batch_serial(void);

/* Adds a write like the last, at `offset`. Returns false if its batch has gone or is full, or if
 * the serial has moved on. */
bool batch_repeat(uint64_t serial, int64_t offset, const void *data);

/* Sends the one batch that another message from the window to the ghost must not overtake. */
void batch_send(const struct window *window, int ghost);

/* The same for the batches of other windows that may lie over the same memory. */
void batch_send_overlapping(const struct window *window, int ghost);

void batch_send_all(void);

/* Sends all, unless one has grown since the last call. */
void batch_send_if_stale(void);

#endif

/* Bulky transfers, whose chunks leave as their link has room. Those that must wait keep their order
 * for each ghost and lane, and hold up nothing else. Callers hold the guard. Nothing here waits. */
#ifndef REDIRECT_PENDING_H
#define REDIRECT_PENDING_H

#include "redirect/request.h"
#include "redirect/transfer.h"

/* How many are waiting. Readable without the guard. */
extern atomic_int convoys_waiting;

/* Returns false if too many are waiting already. The transfer's recipients must last until it has
 * left. */
bool convoy_begin(struct window *window, int ghost, const struct transfer *transfer,
                  struct completion *completion);

/* Sends the chunks for which there is room. */
void convoy_advance(void);

/* Returns whether a convoy has yet to reach the goal. */
bool convoy_falls_short(const struct goal *goal);

/* Where the waiting convoys are that must be applied before a transfer to `ghost`. */
enum precedence { PRECEDENCE_NONE, PRECEDENCE_SAME_QUEUE, PRECEDENCE_ELSEWHERE };
enum precedence convoy_precedence(const struct window *window, int ghost,
                                  const struct transfer *transfer);

#endif

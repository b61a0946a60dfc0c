/* A write that differs from the one before only in its buffer and displacement, and can join the
 * same batch, needs no other checks. Callers hold the guard. */
#ifndef REDIRECT_BATCH_REPEAT_H
#define REDIRECT_BATCH_REPEAT_H

#include "redirect/operation.h"

/* After an operation without a request has become the last record of a batch. */
void precedent_note(const struct window *window, const struct operation *operation,
                    const struct transfer *transfer);

/* Returns whether it has sent the operation. */
bool precedent_follow(struct window *window, const struct operation *operation);

#endif

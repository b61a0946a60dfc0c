/* A write that differs from the one before only in its buffer and displacement needs no other
 * checks, and takes the same route: into the batch that holds that one. */
#ifndef REDIRECT_BATCH_REPEAT_H
#define REDIRECT_BATCH_REPEAT_H

#include "redirect/batch.h"
#include "redirect/operation.h"

/* It lasts no longer than its batch, which every end of an epoch sends. Start it zeroed. */
struct last_write {
    const struct window *window;
    struct operation operation;
    uint64_t serial;
    int64_t bytes, unit, last_offset;
};

/* After an operation without a request has become the record with this `serial`. */
void batch_repeat_note(struct last_write *last, uint64_t serial, const struct window *window,
                       const struct operation *operation, const struct transfer *transfer);

/* Returns whether it has added the operation to a batch. */
bool batch_repeat(const struct last_write *last, struct batches *batches, struct window *window,
                  const struct operation *operation);

#endif

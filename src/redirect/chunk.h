/* Cuts a transfer into messages, so that the ghost can serve others between two of them.  */
#ifndef REDIRECT_CHUNK_H
#define REDIRECT_CHUNK_H

#include "redirect/request.h"
#include "redirect/transfer.h"

struct chunker {
    const struct transfer *transfer;
    struct cursors cursors;
    int64_t done, unit, most;
    uint8_t shelf; /* that has the list of the target; NO_SHELF unless the caller sets it */
    bool always_staged;
    bool may_stage;
    bool is_over;
};

/* Returns whether one message holds it all. */
bool chunk_is_whole(const struct transfer *transfer);

/* Before the first chunk: cuts a medium transfer into at most `most` that need no payload. */
void chunker_pipeline(struct chunker *chunker, int most);

void chunker_start(struct chunker *chunker, const struct window *window,
                   const struct transfer *transfer);

/* Goes on with a copy of its transfer. */
void chunker_move(struct chunker *chunker, const struct transfer *copy);

/* Puts the next chunk into a request. Even a transfer of nothing has one. */
void chunker_load(struct staging *staging, struct chunker *chunker, struct request *request);

#endif

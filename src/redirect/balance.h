/* Which of a node's ghosts an origin uses. A target's own ghost is nearest to its memory, so we
 * leave that for a sibling only while it has origins queueing. */
#ifndef REDIRECT_BALANCE_H
#define REDIRECT_BALANCE_H

#include "wire/protocol.h"

/* One for each node. Start it zeroed. */
struct balance {
    int pins; /* things under way there. While there are any the choice stays, which keeps order */
    int detour, next_detour; /* how many ghosts further on the sibling is */
    unsigned messages;
    uint64_t random;
};

/* Returns the ghost for an operation on `process`. */
int balance_choose(struct balance *balance, int process);

/* Returns whether this message should ask the ghost for its load. */
bool balance_wants_load(struct balance *balance, int ghost);
void balance_note_load(struct balance *balance, int ghost, enum load load);

#endif

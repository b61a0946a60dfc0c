/* Finds out, when a window's ranks are done with it, whether any has called a collective of ours.
 * If none has, it is also a barrier.
 *
 * It is a dissemination, as in sync_maximum. But a rank that makes such a call knows the answer,
 * and sends all its messages then. So the others learn it even if that rank never comes to the end.
 * Callers hold the global lock, which a step drops. */
#ifndef COLL_COLL_VOTE_H
#define COLL_COLL_VOTE_H

#include "win/sync_msg.h"

/* Before each collective. */
void coll_vote_announce(struct window *window);

/* Start it zeroed, and do not move it. */
struct coll_vote {
    bool any; /* so far */
    bool theirs, is_exchanging;
    int level;
    struct sync_msg received, sent;
};

/* Returns whether it is over. The next one then starts afresh. */
bool coll_vote_step(struct coll_vote *vote, struct window *window);

#endif

/* Finds out, when a window's ranks are done with it, whether any has called a collective of ours.
 * If none has, it is also a barrier.
 *
 * It is a dissemination, as in notice_maximum. But a rank that makes such a call knows the answer,
 * and sends all its messages then. So the others learn it even if that rank never comes to the end.
 * Callers hold the guard. */
#ifndef COLL_COLL_VOTE_H
#define COLL_COLL_VOTE_H

#include "win/sync_msg.h"

/* Before each collective. */
void census_announce(struct window *window);

/* Start it zeroed, and do not move it. */
struct census {
    bool any; /* so far */
    bool theirs, is_exchanging;
    int level;
    struct exchange received, sent;
};

/* Returns whether it is over. The next one then starts afresh. */
bool census_step(struct census *census, struct window *window);

#endif

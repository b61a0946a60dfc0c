/* Decides how long the progress thread sleeps between two turns. */
#ifndef THREAD_NAPS_H
#define THREAD_NAPS_H

#include "thread/demand.h"
#include "thread/turn.h"

/* Start it zeroed. */
struct naps {
    int64_t last_start, last_move;
    bool was_refused;
    int64_t paid_until; /* how far into the future the budget has been spent */
};

struct nap {
    int64_t time, slack; /* by which the kernel may lengthen it */
    bool until_renewed;  /* it is so long that new demand must end it */
};

/* `started` tells whether anything has been since the last nap. */
struct nap naps_choose(struct naps *naps, int64_t now, enum demand_level level, bool started,
                       enum turn_outcome turn);

#endif

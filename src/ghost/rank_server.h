/* Lets a rank that is waiting in MPI serve its own windows, so that no ghost has to wake.
 *
 * It claims an offer only when it can apply and answer it at once. So the rank may leave its wait
 * at any time, and an origin recalls what is unclaimed. The caller holds the global lock. */
#ifndef GHOST_RANK_SERVER_H
#define GHOST_RANK_SERVER_H

#include "ghost/inbox.h"
#include "target/presence.h"
#include "thread/thread.h"

enum { MOST_SPARE_TASKS = 8 };

/* Start it zeroed. */
struct rank_server {
    struct progress_source source;
    atomic_int windows; /* that it serves; readable without the global lock */
    struct presence *presence;
    struct latch *stripes;
    struct thread_errand errand;

    struct traffic traffic;
    struct task *spares[MOST_SPARE_TASKS]; /* each with room for any message */
    int spare_count;
    bool is_listening, is_draining;
    struct task *unclaimed; /* in order of arrival */
    struct task *reading;   /* gets whose answers are still leaving from the window itself */
    int payloads;           /* that have a buffer */
    uint32_t arrivals;
    atomic_uint served; /* offers and mail; readable without the global lock */
    unsigned turns, eager_turns;
};

/* From when a window is made until it is freed. `own` is this rank's part of it. A rank takes
 * offers only while it has a progress thread, which finishes the answers that it leaves behind. */
void rank_server_open(struct rank_server *server, const struct region *own, bool spans_nodes);
void rank_server_close(struct rank_server *server);

/* Once no origin has anything under way. It waits for the offers that were recalled. */
void rank_server_stop(struct rank_server *server);

#endif

/* Serves other nodes' messages for the windows of this node. All its state is in one object, and
 * its caller holds the global lock. */
#ifndef GHOST_SERVER_H
#define GHOST_SERVER_H

#include "ghost/backlog.h"
#include "ghost/coll_server.h"
#include "ghost/inbox.h"
#include "ghost/load.h"
#include "ghost/lock_server.h"

struct server {
    struct progress_source source;
    struct traffic traffic;
    struct inbox inbox;
    struct backlog backlog;
    struct lock_server locks;
    struct coll_server collectives;
    struct load_meter load;
    int arrivals;        /* since the last step of the backlog */
    int64_t awake_since; /* if it shares a core; otherwise 0 */
    bool has_arrival;    /* in the last pass */
};

/* It serves once its source is registered for progress. */
void server_init(struct server *server);

/* Copies the `size` bytes that came from `origin`, and ends the job if they are corrupt. Returns
 * false if they say to stop. */
bool server_admit(void *context, struct message *message, int size, int origin);

/* For a task whose send or receive has ended. */
void server_move_on(void *context, struct task *task, const MPI_Status *status);

#endif

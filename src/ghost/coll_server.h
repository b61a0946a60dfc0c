/* The rounds of collectives in a ghost, and the messages that it exchanges with others for them. */
#ifndef GHOST_COLL_SERVER_H
#define GHOST_COLL_SERVER_H

#include "coll/round.h"
#include "ghost/task.h"

struct served_round {
    struct served_round *next;
    bool started; /* the node's ranks have all joined it */
    struct round round;
};

/* Start it zeroed, but for `traffic`. */
struct coll_server {
    struct traffic *traffic;
    struct served_round *rounds;
    int started;
    bool news;      /* some round may be able to move */
    uint16_t *sent; /* messages, by ghost */
};

/* Takes over a task that starts a round or brings a coll_msg. */
void coll_server_admit(struct coll_server *server, struct task *task);

/* Takes over a task whose coll_msg has come in. */
void coll_server_take_msg(struct coll_server *server, struct task *task);

/* Runs one stage of a round. Returns false if none could be. */
bool coll_server_step(struct coll_server *server);

#endif

/* One node's work in a round of a collective. Each slice goes in stages, each of which takes some
 * messages from other nodes and sends some on. After the first slice every node knows whether the
 * ranks agree, and so whether more follow. Callers hold the global lock. */
#ifndef COLL_ROUND_H
#define COLL_ROUND_H

#include "coll/node_coll.h"

struct coll_msg {
    struct coll_msg *next;
    int node, sender; /* the node and the process that sent it */
    int stage;        /* that takes it */
    unsigned slice;   /* its number */
    struct coll_args args;
    int64_t bytes;
    _Alignas(16) char data[];
};

/* Free it with free(). */
struct coll_msg *coll_msg_new(int64_t bytes);

struct round {
    struct address place;
    int64_t number;
    /* Takes over a message for another node's round. NULL if the window has one node. */
    void (*post)(void *context, struct address place, int64_t number, struct coll_msg *msg);
    void *context;

    /* Start the rest zeroed. */
    bool is_open;
    struct node_coll coll;
    struct coll_args args;
    struct slice slice;
    unsigned slice_number;
    int stage;
    int paused_stage; /* of the reduction, while mixed arguments take the round through the mesh */
    struct coll_msg *msgs;
};

/* Takes over a message that has come, which may be before the round's ranks have. */
void round_receive(struct round *round, struct coll_msg *msg);

enum round_step { ROUND_WAITS, ROUND_MOVED, ROUND_OVER };

/* Once the node's ranks have all joined: runs the next stage, if it can. */
enum round_step round_step(struct round *round);

/* What follows is for the algorithms. */

/* Takes over a message for a stage of `node`, which may be ours. */
void round_send(struct round *round, int node, int stage, struct coll_msg *msg);

/* Ends the job unless the message is what the stage expects. */
void round_expect(const struct coll_msg *msg, bool is_as_expected);

/* A stage gets its messages in the order of their nodes. If the arguments are spoiled, they and
 * those that it sends hold nothing. */
struct stage {
    int (*msgs)(const struct node_coll *coll);
    void (*run)(struct round *round, struct coll_msg *const *msgs, int count);
};

struct algorithm {
    /* This bounds what a ghost holds, and how long a stage keeps it from other work. */
    int64_t (*longest_slice)(const struct round *round);
    struct stage stages[4]; /* the last is empty */
};

extern const struct algorithm reduction_algorithm, mesh_algorithm;

#endif

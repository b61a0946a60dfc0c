/* One node's work in a round of a collective. Each slice goes in stages, each of which takes some
 * parcels from other nodes and sends some on. After the first slice every node knows whether the
 * ranks agree, and so whether more follow. Callers hold the guard. */
#ifndef COLL_ROUND_H
#define COLL_ROUND_H

#include "coll/node_coll.h"

struct parcel {
    struct parcel *next;
    int node, sender; /* the node and the process that sent it */
    int stage;        /* that takes it */
    unsigned slice;   /* its number */
    struct terms terms;
    int64_t bytes;
    _Alignas(16) char data[];
};

/* Free it with free(). */
struct parcel *parcel_new(int64_t bytes);

struct round {
    struct address place;
    int64_t number;
    /* Takes over a parcel for another node's round. NULL if the window has one node. */
    void (*post)(struct address place, int64_t number, struct parcel *parcel);

    /* Start the rest zeroed. */
    bool is_open;
    struct meeting meeting;
    struct terms terms;
    struct slice slice;
    unsigned slice_number;
    int stage;
    int paused_stage; /* of the reduction, while mixed terms take the round through the mesh */
    struct parcel *parcels;
};

/* Takes over a parcel that has come, which may be before the round's ranks have. */
void round_receive(struct round *round, struct parcel *parcel);

enum round_step { ROUND_WAITS, ROUND_MOVED, ROUND_OVER };

/* Once the node's ranks have all joined: runs the next stage, if it can. */
enum round_step round_step(struct round *round);

/* What follows is for the algorithms. */

/* Takes over a parcel for a stage of `node`, which may be ours. */
void round_send(struct round *round, int node, int stage, struct parcel *parcel);

/* Ends the job unless the parcel is what the stage expects. */
void round_expect(const struct parcel *parcel, bool is_as_expected);

/* A stage gets its parcels in the order of their nodes. If the terms are spoiled, they and those
 * that it sends hold nothing. */
struct stage {
    int (*parcels)(const struct meeting *meeting);
    void (*run)(struct round *round, struct parcel *const *parcels, int count);
};

struct algorithm {
    /* This bounds what a ghost holds, and how long a stage keeps it from other work. */
    int64_t (*longest_slice)(const struct round *round);
    struct stage stages[4]; /* the last is empty */
};

extern const struct algorithm reduction_algorithm, mesh_algorithm;

#endif

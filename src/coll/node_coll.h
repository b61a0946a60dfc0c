/* Where the ranks of a node meet for a round of a collective.
 *
 * Each rank leaves an entry and its contribution in its arena. The last to come has the round
 * carried out, which needs only shared memory and the plan that the node's first rank has written.
 * Callers hold the global lock. */
#ifndef COLL_NODE_COLL_H
#define COLL_NODE_COLL_H

#include "datatype/layout_builder.h"
#include "win/window.h"

/* A control page, anywhere in the job. */
struct address {
    int process;
    int64_t control;
};

/* The window's nodes are numbered in the order of their first ranks. */
struct node_coll {
    int size, nodes, node;
    const struct address *leaders; /* by node: its first rank */
    const struct address *members; /* of this node */
    const int *first;              /* by node, and one more: where it starts in `ranks` */
    const int *ranks;
    int64_t round;
};

/* The layout of the result, which needs no release. */
static inline void coll_entry_lay_out(const struct coll_entry *entry, struct layout *layout)
{
    layout_set_flat(layout, entry->length);
    layout_repeat(layout, entry->count, entry->stride);
    layout_shift(layout, entry->offset);
}

/* For ranks. */

#define COLL_AWAITED "the other ranks to join a reduction or all-to-all"

bool node_coll_has_room(const struct window *window);

static inline bool node_coll_is_idle(const struct window *window)
{
    return window->control->coll_state.finished == window->rounds;
}

/* Returns whether a round has come to nothing since the last time that it was asked. */
static inline bool node_coll_take_failure(const struct window *window)
{
    atomic_bool *spoiled = &window->control->coll_state.spoiled;
    return window->rounds > 0 && *spoiled && atomic_exchange(spoiled, false);
}

/* Returns room for the next round's contribution, or NULL. */
char *node_coll_make_room(struct window *window, int64_t bytes);

/* Joins the next round. Returns whether every rank of the node now has. */
bool node_coll_join(struct window *window, struct coll_entry entry);

struct address node_coll_place(const struct window *window);

/* For whoever carries a round out. */

/* Returns false while an earlier round is unfinished. */
bool node_coll_open(struct node_coll *coll, struct address place, int64_t round);

static inline int node_coll_population(const struct node_coll *coll, int node)
{
    return coll->first[node + 1] - coll->first[node];
}

/* Those of the node's first rank, spoiled unless all its ranks agree. */
struct coll_args node_coll_args(const struct node_coll *coll);

/* The round may change it. */
char *node_coll_contribution(const struct node_coll *coll, int member);

/* A long round is carried out one slice at a time. This is some of the bytes that its arguments
 * give.
 */
struct slice {
    int64_t start, bytes;
};

/* Writes a slice of a member's result. That of an all-to-all is the slice of each piece. */
void node_coll_deliver(const struct node_coll *coll, int member, struct slice slice,
                       const char *result);

/* Ends the round for every member, after which the window may be freed. */
void node_coll_finish(const struct node_coll *coll, bool spoiled);

#endif

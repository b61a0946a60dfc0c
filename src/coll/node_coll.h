/* Where the ranks of a node meet for a round of a collective.
 *
 * Each rank leaves a ticket and its contribution in its arena. The last to come has the round
 * carried out, which needs only shared memory and the plan that the node's first rank has written.
 * Callers hold the guard. */
#ifndef COLL_NODE_COLL_H
#define COLL_NODE_COLL_H

#include "win/window.h"

/* A control block, anywhere in the job. */
struct address {
    int process;
    int64_t control;
};

/* The window's nodes are numbered in the order of their first ranks. */
struct meeting {
    int size, nodes, node;
    const struct address *leaders; /* by node: its first rank */
    const struct address *members; /* of this node */
    const int *first;              /* by node, and one more: where it starts in `ranks` */
    const int *ranks;
    int64_t round;
};

/* The layout of the result, which needs no release. */
static inline void ticket_lay_out(const struct ticket *ticket, struct layout *layout)
{
    layout_set_flat(layout, ticket->length);
    layout_repeat(layout, ticket->count, ticket->stride);
    layout_shift(layout, ticket->offset);
}

/* For ranks. */

#define MEETING_AWAITED "the other ranks to join a reduction or all-to-all"

bool meeting_has_room(const struct window *window);

static inline bool meeting_is_idle(const struct window *window)
{
    return window->control->desk.finished == window->rounds;
}

/* Returns whether a round has come to nothing since the last time that it was asked. */
static inline bool meeting_take_failure(const struct window *window)
{
    atomic_bool *spoiled = &window->control->desk.spoiled;
    return window->rounds > 0 && *spoiled && atomic_exchange(spoiled, false);
}

/* Returns room for the next round's contribution, or NULL. */
char *meeting_make_room(struct window *window, int64_t bytes);

/* Joins the next round. Returns whether every rank of the node now has. */
bool meeting_join(struct window *window, struct ticket ticket);

struct address meeting_place(const struct window *window);
void meeting_clear(struct window *window);

/* For whoever carries a round out. */

/* Returns false while an earlier round is unfinished. */
bool meeting_open(struct meeting *meeting, struct address place, int64_t round);

static inline int meeting_population(const struct meeting *meeting, int node)
{
    return meeting->first[node + 1] - meeting->first[node];
}

/* Those of the node's first rank, spoiled unless all its ranks agree. */
struct terms meeting_terms(const struct meeting *meeting);

/* The round may change it. */
char *meeting_contribution(const struct meeting *meeting, int member);

/* A long round is carried out one slice at a time. This is some of the bytes that its terms give.
 */
struct slice {
    int64_t start, bytes;
};

/* Writes a slice of a member's result. That of an all-to-all is the slice of each piece. */
void meeting_deliver(const struct meeting *meeting, int member, struct slice slice,
                     const char *result);

/* Ends the round for every member, after which the window may be freed. */
void meeting_dismiss(const struct meeting *meeting, bool spoiled);

#endif

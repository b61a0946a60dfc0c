/* The page in a rank's arena that describes its part of a window and holds its lock.
 *
 * A process and an offset lead to it, so a ghost keeps nothing per window. */
#ifndef TARGET_CONTROL_H
#define TARGET_CONTROL_H

#include "memory/interval_tree.h"
#include "target/coll_state.h"
#include "target/latch.h"
#include "target/win_lock.h"

/* Some of a rank's memory. */
struct span {
    int64_t address; /* in that rank */
    int64_t size;
    int64_t offset; /* in the arena of the control's `holder`, or NOT_IN_ARENA */
};

/* Each view of an arena is at least twice as long as the one before. */
enum { MAPPED_SPANS = 24 };

struct control {
    uint64_t seal; /* control_seal of its own offset while the window lives */
    struct span memory;
    int owner;  /* the rank's process */
    int holder; /* the same, except in a shared window */
    bool dynamic;
    atomic_bool has_native; /* the MPI library has a window over this memory too */
    atomic_bool unordered;  /* the rank has given accumulate_ordering as "none" */
    int64_t stripes;        /* their offset in the owner's arena */
    int64_t presence;       /* its offset there, or 0 if the owner does not serve the window */
    int counter_count;
    int64_t counters; /* their offset */
    _Alignas(64) struct win_lock win_lock;
    atomic_int writer;             /* one more than the process that has the exclusive lock, or 0 */
    atomic_uint completes, fences; /* that have come with batches; see redirect/carry.h */

    /* A dynamic window's memory: see attachment.h. */
    struct latch table_latch;
    int mapped_count;
    struct span mapped[MAPPED_SPANS]; /* all that has been attached in each view of the arena */
    bool lists_attachments;
    struct interval_tree attachments;

    _Alignas(64) struct coll_state coll_state;
};

/* Tells a control page from a program's data. */
static inline uint64_t control_seal(int64_t offset)
{
    return ~(uint64_t)offset * UINT64_C(0x9e3779b97f4a7c15);
}

enum { CONTROL_SIZE = 4096 };
_Static_assert(sizeof(struct control) <= CONTROL_SIZE, "it fits its page");

#endif

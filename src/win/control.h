/* The page in a rank's arena that describes its part of a window and holds its lock.
 *
 * A process and an offset lead to it, so a ghost keeps nothing per window. */
#ifndef WIN_CONTROL_H
#define WIN_CONTROL_H

#include "win/desk.h"
#include "win/latch.h"
#include "win/turnstile.h"

/* Some of a rank's memory. */
struct span {
    int64_t address; /* in that rank */
    int64_t size;
    int64_t offset; /* in the arena of the control's `holder`, or NOT_IN_ARENA */
};

struct control {
    uint64_t seal; /* control_seal of its own offset while the window lives */
    struct span memory;
    int owner;  /* the rank's process */
    int holder; /* the same, except in a shared window */
    bool dynamic;
    atomic_bool unordered; /* the rank has given accumulate_ordering as "none" */
    int64_t stripes;       /* their offset in the owner's arena */
    int counter_count;
    int64_t counters; /* their offset */
    _Alignas(64) struct turnstile turnstile;
    atomic_int writer; /* the process that last had the exclusive lock */

    /* A dynamic window's table of attachments. */
    struct latch table_latch;
    int64_t table, table_count, table_capacity;

    _Alignas(64) struct desk desk;
};

/* Tells a control block from a program's data. */
static inline uint64_t control_seal(int64_t offset)
{
    return ~(uint64_t)offset * UINT64_C(0x9e3779b97f4a7c15);
}

enum { CONTROL_SIZE = 4096 };
_Static_assert(sizeof(struct control) <= CONTROL_SIZE, "the control block has one page");

#endif

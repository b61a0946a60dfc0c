/* The page in a rank's arena that describes its part of a window and holds the locks on it.
 *
 * A process and an offset lead to it, so a ghost keeps nothing per window. */
#ifndef WIN_CONTROL_H
#define WIN_CONTROL_H

#include "win/latch.h"
#include "win/turnstile.h"

/* An element is guarded by the stripe of the granule in which it starts. */
enum { STRIPES = 32, GRANULE = 32 * 1024 };

/* Some of a rank's memory. */
struct span {
    int64_t address; /* in that rank */
    int64_t size;
    int64_t offset; /* in the arena of the control's `holder`, or NOT_IN_ARENA */
};

struct control {
    struct span memory;
    int holder; /* the rank's own process, except in a shared window */
    bool dynamic;
    _Alignas(64) struct turnstile turnstile;
    struct latch stripes[STRIPES];

    /* A dynamic window's table of attachments. */
    struct latch table_latch;
    int64_t table, table_count, table_capacity;
};

_Static_assert(sizeof(struct control) <= 4096, "the control block has one page");

#endif

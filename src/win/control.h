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

/* How many rounds of collectives a rank may have under way on a window. */
enum { ROUNDS = 16 };

/* What all ranks of a round must agree on. */
struct terms {
    int32_t bytes; /* of each rank's operand, or of each piece in an all-to-all */
    bool reduces;
    uint8_t element, combiner;
    bool spoiled; /* they do not, or one of them has made an error */
};

static inline void terms_merge(struct terms *terms, struct terms other)
{
    terms->spoiled |= other.spoiled || other.bytes != terms->bytes ||
                      other.reduces != terms->reduces || other.element != terms->element ||
                      other.combiner != terms->combiner;
}

/* A rank's part in one round. */
struct ticket {
    struct terms terms;
    int64_t block; /* the offset of its contribution */
    /* Where its result goes: `count` pieces. */
    int64_t offset, length, count, stride;
    int counter;
};

struct desk {
    struct ticket tickets[ROUNDS];
    _Atomic int64_t finished; /* rounds */
    atomic_bool spoiled;      /* one of them came to nothing, and the rank has yet to hear */
    /* In the window's first rank on the node. */
    atomic_int arrivals[ROUNDS];
    int64_t plan, plan_size;
};

struct control {
    uint64_t seal; /* control_seal of its own offset while the window lives */
    struct span memory;
    int owner;  /* the rank's process */
    int holder; /* the same, except in a shared window */
    bool dynamic;
    int counter_count;
    int64_t counters; /* their offset */
    _Alignas(64) struct turnstile turnstile;
    atomic_int writer; /* the process that last had the exclusive lock */
    struct latch stripes[STRIPES];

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

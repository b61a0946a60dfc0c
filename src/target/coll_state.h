/* The part of a control page that serves the window's collectives. */
#ifndef TARGET_COLL_STATE_H
#define TARGET_COLL_STATE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* A round is one call of a collective. A rank may have this many under way on a window. */
enum { ROUNDS = 16 };

/* What all ranks of a round must agree on. */
struct coll_args {
    int64_t bytes; /* of each rank's operand, or of each piece in an all-to-all */
    bool reduces;
    uint8_t element, op;
    bool spoiled;  /* they do not, or one of them has made an error */
    uint8_t mixed; /* some nodes reduce and others do not */
};

static inline void coll_args_merge(struct coll_args *args, struct coll_args other)
{
    args->spoiled |= other.spoiled || other.bytes != args->bytes ||
                     other.reduces != args->reduces || other.element != args->element ||
                     other.op != args->op;
    args->mixed |= other.mixed;
}

/* A rank's part in one round. */
struct coll_entry {
    struct coll_args args;
    int64_t block; /* the offset of its contribution */
    /* Where its result goes: `count` pieces. */
    int64_t offset, length, count, stride;
    int counter;
};

struct coll_state {
    struct coll_entry entries[ROUNDS];
    _Atomic int64_t finished; /* rounds */
    atomic_bool spoiled;      /* one of them came to nothing, and the rank has yet to hear */
    bool announced;           /* the rank has told the next vote of its collectives */
    /* In the window's first rank on the node. */
    atomic_int arrivals[ROUNDS];
    int64_t plan, plan_size;
};

#endif

/* The memory that a task touches, by which a ghost keeps an origin's operations in order. Places
 * are the target's own addresses, since its windows may overlap. */
#ifndef GHOST_FOOTPRINT_H
#define GHOST_FOOTPRINT_H

#include "wire/protocol.h"

enum { EVERY_PROCESS = NO_PROCESS - 1 };

struct footprint {
    int process;
    bool writes;
    bool unordered; /* an accumulate, whose target has given accumulate_ordering as "none" */
    int64_t low, high;
};

/* `low` and `high` count from the start of the window. Any values may be given. */
static inline struct footprint footprint_in(const struct control *control, struct action action,
                                            int64_t low, int64_t high)
{
    uint64_t start = (uint64_t)control->memory.address;
    return (struct footprint){
        .process = control->owner,
        .writes = action.op != OP_NO_OP,
        .unordered =
            action.atomic && atomic_load_explicit(&control->unordered, memory_order_relaxed),
        .low = (int64_t)(start + (uint64_t)low),
        .high = (int64_t)(start + (uint64_t)high),
    };
}

/* Returns whether the two must be applied in the order in which they were issued. */
static inline bool footprints_conflict(const struct footprint *a, const struct footprint *b)
{
    if (a->process == EVERY_PROCESS || b->process == EVERY_PROCESS)
        return true;
    return a->process == b->process && a->low < b->high && b->low < a->high &&
           !(a->unordered && b->unordered);
}

#endif

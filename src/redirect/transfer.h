/* An operation that has been checked. */
#ifndef REDIRECT_TRANSFER_H
#define REDIRECT_TRANSFER_H

#include "win/window.h"
#include "wire/protocol.h"

enum { LARGEST_ELEMENT = 32 };

struct transfer {
    struct action action;
    int rank;
    int64_t bytes;
    int64_t origin_base, result_base;
    struct layout origin, result;
    struct layout target;               /* from the start of the window */
    char operands[2 * LARGEST_ELEMENT]; /* the origin of an operation on a single element */
    bool is_extra; /* a step of an operation that the report counts by another transfer */

    /* A counted write has left when its call returns. */
    bool counted;
    int counter;
    int other_count; /* of a multicast's recipients on the target's node */
    struct recipient *others;
};

struct cursors {
    struct cursor target, origin, result;
};

static inline void transfer_clear(struct transfer *transfer, int rank)
{
    transfer->rank = rank;
    layout_set_flat(&transfer->origin, 0);
    layout_set_flat(&transfer->result, 0);
    layout_set_flat(&transfer->target, 0);
    transfer->counted = transfer->is_extra = false;
    transfer->counter = NO_COUNTER;
    transfer->other_count = 0;
    transfer->others = NULL;
}

/* The copy shares the recipients, which neither owns. */
void transfer_copy(struct transfer *copy, const struct transfer *transfer);

static inline void transfer_release(struct transfer *transfer)
{
    if (!transfer->origin.store && !transfer->result.store && !transfer->target.store)
        return;
    layout_release(&transfer->origin);
    layout_release(&transfer->result);
    layout_release(&transfer->target);
}

static inline bool transfer_is_flat(const struct transfer *transfer)
{
    return layout_is_flat(&transfer->target) && layout_is_flat(&transfer->origin) &&
           layout_is_flat(&transfer->result);
}

/* These two are for a flat one. */
static inline char *transfer_origin(const struct transfer *transfer)
{
    return (char *)(transfer->origin_base + transfer->origin.offset);
}

static inline char *transfer_result(const struct transfer *transfer)
{
    return (char *)(transfer->result_base + transfer->result.offset);
}

/* `base` is the position of the window. */
void transfer_start_cursors(struct cursors *cursors, const struct transfer *transfer, int64_t base);

#endif

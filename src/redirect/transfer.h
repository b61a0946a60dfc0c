/* An operation that has been checked, and its two routes. */
#ifndef REDIRECT_TRANSFER_H
#define REDIRECT_TRANSFER_H

#include "redirect/completion.h"
#include "win/apply.h"
#include "win/window.h"

enum { LARGEST_ELEMENT = 32 };

struct transfer {
    struct action action;
    int rank;
    int64_t bytes;
    int64_t origin_base, result_base;
    struct layout origin, result;
    struct layout target;               /* from the start of the window */
    char operands[2 * LARGEST_ELEMENT]; /* the origin of an operation on a single element */
};

/* Both return MPI error classes. Callers hold the guard, which both drop at times. */

/* For a target on this node. */
int transfer_directly(struct window *window, const struct transfer *transfer);

/* For any other. `completion` may be NULL. */
int transfer_by_ghost(struct window *window, const struct transfer *transfer,
                      struct completion *completion);

#endif

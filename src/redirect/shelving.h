/* Leaves the long list of a datatype that is used again and again with its target; see
 * target/shelves.h. Nothing here waits: until the list has arrived, operations carry their own. */
#ifndef REDIRECT_SHELVING_H
#define REDIRECT_SHELVING_H

#include "redirect/request.h"
#include "redirect/transfer.h"

/* Start it zeroed, but for `requests`. */
struct shelving {
    struct request_table *requests;
    struct map targets; /* by process */
    uint64_t uses;
};

/* Returns the shelf that has the list of the transfer's target, or NO_SHELF. `none_pending` says
 * that no transfer is still to be cut into messages. */
int shelving_find(struct shelving *shelving, struct window *window, const struct transfer *transfer,
                  bool none_pending);

void shelving_stop(struct shelving *shelving);

#endif

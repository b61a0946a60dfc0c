/* The origin's side of a neighbour's mailbox. The caller does not hold the global lock. */
#ifndef REDIRECT_MAIL_H
#define REDIRECT_MAIL_H

#include "redirect/transfer.h"
#include "target/presence.h"

/* For private memory of `theirs`. Has that rank apply as much of the transfer as it will, if that
 * is quicker than system calls. Returns the bytes applied. If any are left, the cursors are at
 * them. Meanwhile it serves the mailbox of `ours`, a window of this rank's. */
int64_t mail_transfer(struct presence *theirs, const struct region *region,
                      const struct transfer *transfer, struct cursors *cursors,
                      const struct neighbour *ours);

static inline bool mail_can_stream(const struct transfer *transfer)
{
    return transfer->bytes > RING_SLOT_SIZE / 2 && transfer_is_flat(transfer) &&
           transfer->action.element != ELEMENT_SHORT_INT;
}

/* The same for such a transfer, if the rank is waiting. It sets `error` if some of the memory was
 * not there. */
int64_t mail_stream(struct presence *theirs, const struct region *region,
                    const struct transfer *transfer, const struct neighbour *ours, int *error);

#endif

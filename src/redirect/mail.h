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

#endif

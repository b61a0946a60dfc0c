/* Chooses how a transfer travels, and sends it that way. */
#ifndef REDIRECT_ROUTE_H
#define REDIRECT_ROUTE_H

#include "redirect/grequest.h"
#include "redirect/operation.h"

/* For a transfer that has passed its checks. Returns an MPI error class. */
int route_send(struct window *window, const struct transfer *transfer);

/* The same, and counts it as one of the program's operations. If `grequest` is not NULL and the
 * transfer outlasts the call, it gets one that completes when the origin's buffers are free. With
 * `more_follow`, a short counted write is held for the next. */
int route_operation(struct window *window, enum operation_kind kind,
                    const struct transfer *transfer, struct grequest **grequest, bool more_follow);

/* Waits until the window's counted writes need no more of us. */
void route_finish_counted(struct window *window);

#endif

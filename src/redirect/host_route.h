/* The origin's side of the host route. Callers hold the guard, which is dropped while they wait. */
#ifndef REDIRECT_HOST_ROUTE_H
#define REDIRECT_HOST_ROUTE_H

#include "redirect/completion.h"
#include "redirect/transfer.h"

/* While the gateway is open: sends the transfer and returns true, if it can go this way. */
bool host_route_send(struct window *window, const struct transfer *transfer,
                     struct completion *completion);

/* Completes the puts to `rank`, or EVERY_RANK, whose flights have landed. */
void host_route_flush(struct window *window, int rank);

/* Once no rank has anything under way on the window: has the ghost let go of our part. */
void host_route_close(struct window *window);

#endif

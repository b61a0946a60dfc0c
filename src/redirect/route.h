/* The ghost route: decides how a transfer travels. Callers hold the guard, which is dropped while
 * they wait for room. */
#ifndef REDIRECT_ROUTE_H
#define REDIRECT_ROUTE_H

#include "redirect/grequest.h"
#include "redirect/transfer.h"

/* `completion` may be NULL. With `more_follow`, a short transfer is
 * held for those. */
void remote_send(struct window *window, const struct transfer *transfer,
                 struct completion *completion, bool more_follow);

void remote_send_held(void);

/* Waits until the window's counted writes need no more of us. */
void remote_see_off(struct window *window);

#endif

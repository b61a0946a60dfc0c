/* Brings a window's traffic and collectives to an end on all its ranks, even if they have not made
 * the same number of calls. Callers hold the global lock, which is dropped meanwhile. */
#ifndef REDIRECT_CLOSING_H
#define REDIRECT_CLOSING_H

#include "win/window.h"

/* A barrier, after which no rank has anything under way on the window. Returns the MPI error class
 * of a collective whose failure this rank has yet to hear of. `call` is for stuck.h. */
int closing_await(struct window *window, const char *call);

/* The same for all windows that are left at the end, without the barrier. Raises their errors, and
 * returns one. */
int closing_await_all(void);

#endif

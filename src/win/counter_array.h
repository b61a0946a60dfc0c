/* Gives a window its counters. Callers hold the global lock. */
#ifndef WIN_COUNTER_ARRAY_H
#define WIN_COUNTER_ARRAY_H

#include "win/window.h"

/* Collective, once nothing that counts is under way from this rank. Returns an MPI error class, on
 * every rank or on none. Drops the global lock meanwhile. */
int counters_replace(struct window *window, int count);

void counters_clear(struct window *window);

#endif

/* Making and freeing served windows. These are collective, and their callers do not hold the
 * guard. */
#ifndef WIN_CREATE_H
#define WIN_CREATE_H

#include "win/window.h"

struct window_order {
    int flavour;
    void *base; /* of a created window */
    int64_t size, unit;
    MPI_Info info;
    MPI_Comm comm;
};

/* `processes` is from eligible_processes. Returns an MPI error class; if it fails on one rank, it
 * fails on all and leaves nothing behind. */
int window_create(const struct window_order *order, const int *processes, struct window **made);

/* The caller has completed its operations. Returns an error that the host has already raised. */
int window_destroy(struct window *window);

#endif

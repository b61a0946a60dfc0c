/* Windows of doubles over MPI_COMM_WORLD. */
#ifndef BENCH_WINDOW_H
#define BENCH_WINDOW_H

#include <mpi.h>
#include <stddef.h>

#include "options.h"

struct window {
    MPI_Win handle;
    double *cells;
    enum flavour flavour;
    int rank;
};

/* Collective. The cells are not initialised. */
struct window window_make(enum flavour flavour, size_t cells);
void window_free(struct window *window);

/* Collective. Zeroes this rank's first `cells`, and returns once every rank has. */
void window_clear(const struct window *window, size_t cells);

/* The owner's loads and stores go between these two. */
void window_lock_own(const struct window *window);
void window_unlock_own(const struct window *window);

#endif

/* Windows that are left to the host. Callers do not hold the guard. */
#ifndef SHIM_PASSAGE_H
#define SHIM_PASSAGE_H

#include "win/create.h"

/* Has the host make the window. Returns an error that has already been raised. */
int passage_create(const struct window_order *order, void *baseptr, MPI_Win *handle);

int passage_free(MPI_Win *handle);

/* Returns whether the program allocated a window that the host takes for a created one. */
bool passage_hides_flavour(MPI_Win handle);

/* Counts an operation that the host has accepted. Returns `error`. */
int passage_count(int rank, int error);

#endif

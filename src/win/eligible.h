/* Decides whether a new window is served or left to the host. */
#ifndef WIN_ELIGIBLE_H
#define WIN_ELIGIBLE_H

#include "node/tally.h"

/* Returns the process of each rank of `comm`, for the caller to free, or NULL if the window is to
 * pass through because of `obstacle`. Every rank decides alike, without communicating. The first
 * window to pass for each unexpected reason is reported. */
int *eligible_processes(MPI_Comm comm, int flavour, MPI_Info info, enum obstacle *obstacle);

#endif

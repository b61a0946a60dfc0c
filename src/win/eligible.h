/* Decides whether a new window is served or left to the host. */
#ifndef WIN_ELIGIBLE_H
#define WIN_ELIGIBLE_H

#include <mpi.h>
#include <stdbool.h>

/* Returns the process of each rank of `comm`, for the caller to free, or NULL if the window is to
 * pass through. Every rank decides alike, without communicating. The first window to pass for
 * each unexpected reason is reported. */
int *eligible_processes(MPI_Comm comm, int flavour, MPI_Info info);

/* Returns whether `comm` is an intracommunicator of our own job's ranks. */
bool eligible_is_within_job(MPI_Comm comm);

#endif

/* A session after MPI_Finalize. MPICH 5 can start again, but only if every process does, so its
 * ghosts wait for that until their node's first rank exits. They serve nothing the second time. */
#ifndef SHIM_RESTART_H
#define SHIM_RESTART_H

#include <stdbool.h>

/* In every process, during start-up. */
void restart_prepare(void);

/* In a ghost that has finalised MPI. Returns when it may exit. */
void restart_await(void);

/* In a rank that has finalised MPI: starts it again, until the exit. Collective the first time.
 * Returns false if that cannot be done. */
bool restart_mpi(void);

#endif

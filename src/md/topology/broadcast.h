/* Copies of the system on every rank. */
#ifndef MD_TOPOLOGY_BROADCAST_H
#define MD_TOPOLOGY_BROADCAST_H

#include "md/system.h"

#include <mpi.h>

/* Collective. Overwrites the other ranks' `system` with a copy of rank 0's. */
void system_broadcast(struct system *system, MPI_Comm comm);

/* Also for a system that is only partly built. */
void system_free(struct system *system);

/* Collective. After rank 0 has changed them. */
void system_share_constant_forces(struct system *system, MPI_Comm comm);

#endif

/* MPI_Barrier, in which a rank serves its windows. */
#ifndef SHIM_BARRIER_H
#define SHIM_BARRIER_H

#include "win/rank_map.h"

/* Collective. From now on the barriers of `comm` serve, until one finds that none of its ranks has
 * a window to serve. */
void barrier_begin_serving(MPI_Comm comm, struct rank_map *rank_map);

void barrier_stop(void);

#endif

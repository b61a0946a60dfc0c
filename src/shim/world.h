/* The program's MPI_COMM_WORLD, which has no ghosts in it. */
#ifndef SHIM_WORLD_H
#define SHIM_WORLD_H

#include "shim/fortran_handles.h"

#include <mpi.h>
#include <stdbool.h>

/* The MPI library's own world until start-up. Even a job without ghosts has ours, so that its
 * attributes are deleted while we can still serve their callbacks. */
extern MPI_Comm world_of_ranks __attribute__((visibility("hidden")));

/* Collective over the ranks. */
void world_open(void);
void world_close(void);

/* Takes the ghosts out of the MPI library's MPI_UNIVERSE_SIZE. */
int world_universe_size(int native_size);

/* From the program's handle to the MPI library's. */
static inline MPI_Comm world_inward(MPI_Comm comm)
{
    return comm == MPI_COMM_WORLD ? world_of_ranks : comm;
}

static inline MPI_Comm world_outward(MPI_Comm comm)
{
    return comm == world_of_ranks ? MPI_COMM_WORLD : comm;
}

static inline MPI_Fint world_inward_fortran(MPI_Fint comm)
{
    return comm == MPI_Comm_c2f(MPI_COMM_WORLD) ? MPI_Comm_c2f(world_of_ranks) : comm;
}

static inline MPI_Fint world_outward_fortran(MPI_Fint comm)
{
    return comm == MPI_Comm_c2f(world_of_ranks) ? MPI_Comm_c2f(MPI_COMM_WORLD) : comm;
}

static inline bool world_is_predefined(int keyval)
{
    return keyval == MPI_TAG_UB || keyval == MPI_HOST || keyval == MPI_IO ||
           keyval == MPI_WTIME_IS_GLOBAL || keyval == MPI_APPNUM || keyval == MPI_UNIVERSE_SIZE ||
           keyval == MPI_LASTUSEDCODE;
}

#endif

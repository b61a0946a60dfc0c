/* Windows that are left to the host. Callers do not hold the guard. */
#ifndef SHIM_PASSTHROUGH_H
#define SHIM_PASSTHROUGH_H

#include "win/create.h"

/* A window that the host knows otherwise than the program does. */
struct disguise {
    void *base;
    MPI_Aint size;
    int unit, flavour;
    void *allocation; /* ours to free with the window, or NULL */
    int ranks;        /* in `shifts`; 0 if displacements go to the host as they are */
    struct shift {
        int64_t bytes; /* by which the host's window starts early */
        int64_t unit;
    } shifts[];
};

/* Has the host make the window. Returns an error that has already been raised. */
int passage_create(const struct window_order *order, enum obstacle obstacle, void *baseptr,
                   MPI_Win *handle);

int passage_free(MPI_Win *handle);

/* Returns NULL for a window without one. */
struct disguise *passage_disguise(MPI_Win handle);

/* Returns the host's displacement for the program's. */
MPI_Aint passage_displacement(MPI_Win handle, int rank, MPI_Aint displacement);

/* Counts an operation that the host has accepted. Returns `error`. */
int passage_count(const char *function, MPI_Win handle, int rank, MPI_Count count,
                  MPI_Datatype type, int error);

#endif

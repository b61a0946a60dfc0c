/* Windows that are left to the MPI library. Callers do not hold the global lock. */
#ifndef SHIM_PASSTHROUGH_H
#define SHIM_PASSTHROUGH_H

#include "thread/demand.h"
#include "win/create.h"

/* A window that the MPI library knows otherwise than the program does. */
struct realigned_win {
    void *base;
    MPI_Aint size;
    int unit, flavour;
    void *allocation; /* ours to free with the window, or NULL */
    int ranks;        /* in `shifts`; 0 if displacements go to the MPI library as they are */
    struct shift {
        int64_t bytes; /* by which the MPI library's window starts early */
        int64_t unit;
    } shifts[];
};

/* Has the MPI library make the window. Returns an error that has already been raised. */
int passthrough_create(const struct window_args *args, enum pass_reason reason, void *baseptr,
                       MPI_Win *handle);

int passthrough_free(MPI_Win *handle);

/* Returns NULL for a window without one. */
struct realigned_win *passthrough_realigned(MPI_Win handle);

/* Returns the MPI library's displacement for the program's. */
MPI_Aint passthrough_displacement(MPI_Win handle, int rank, MPI_Aint displacement);

/* Counts an operation that the MPI library has accepted. Returns `error`. */
int passthrough_count(const char *function, MPI_Win handle, int rank, MPI_Count count,
                      MPI_Datatype type, int error);

/* Evaluates a call on such a window, which may leave work for the progress thread. */
#define PASS_THROUGH(call) (rank_before_blocking_call(), demand_renew(), (call))

#endif

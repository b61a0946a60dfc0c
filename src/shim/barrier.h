/* MPI_Barrier, in which a rank serves its windows, and the ranks agree on gates (gate.h). */
#ifndef SHIM_BARRIER_H
#define SHIM_BARRIER_H

#include "win/window.h"

/* A communicator's attribute. It is the same on all ranks, and stays until the communicator goes,
 * since a barrier may be called while the library walks the attributes. */
struct serving {
    struct rank_map *rank_map;
    bool is_on;
    bool has_threads; /* some rank has MPI_THREAD_MULTIPLE */
    unsigned served;  /* by this rank before the last MPI_Barrier; only this differs */
    int gates_left;
    int ungated, patience; /* calls of MPI_Allreduce since the last barrier, and until the next */
};

/* Collective. From now on the barriers of `comm` serve, until one finds that none of its ranks has
 * a window to serve. */
void barrier_begin_serving(MPI_Comm comm, const struct window *window);

/* Returns NULL unless the communicator's barriers serve. */
struct serving *barrier_find(MPI_Comm comm, int *error);

/* The barrier itself, for `function`. */
int barrier_serve(MPI_Comm comm, struct serving *serving, const char *function);

/* At this rank's next barrier, that communicator gets at least so many. */
void barrier_want_gates(int count);

void barrier_stop(void);

#endif

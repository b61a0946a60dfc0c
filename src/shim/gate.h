/* A rank cannot serve inside the MPI library's MPI_Allreduce, MPI_Reduce or MPI_Bcast. If origins
 * keep needing it there, those calls get a gate: it first waits, and serves, until the ranks whose
 * data it needs have come. The collective itself stays the library's, and so does its rounding. */
#ifndef SHIM_GATE_H
#define SHIM_GATE_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct gate {
    bool is_open;    /* the rank has gone straight into the library */
    uint32_t misses; /* its presence's, by then */
};

/* Collective. The result is for gate_leave, once the library's call has returned. */
struct gate gate_before_allreduce(MPI_Comm comm, MPI_Count count);
struct gate gate_before_reduce(MPI_Comm comm, MPI_Count count, int root);
struct gate gate_before_bcast(MPI_Comm comm, MPI_Count count, MPI_Datatype type, int root);
void gate_leave(const struct gate *gate);

#endif

/* Erroneous calls that Open MPI carries out and MPICH refuses. Programs count on either, MPICH's
 * own tests among them, so we do as the host does. */
#ifndef REDIRECT_LENIENCY_H
#define REDIRECT_LENIENCY_H

#include <mpi.h>
#include <stdbool.h>

#ifdef OPEN_MPI
/* A derived one in MPI_Fetch_and_op, and one of mixed elements with MPI_REPLACE or MPI_NO_OP. */
#define HOST_TAKES_ANY_DATATYPE true
#define HOST_FREES_OPEN_WINDOWS true
#else
#define HOST_TAKES_ANY_DATATYPE false
#define HOST_FREES_OPEN_WINDOWS false
#endif

#endif

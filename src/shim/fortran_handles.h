/* The standard ABI leaves Fortran to a layer above it, whose handles are integers from MPI_X_toint.
 */
#ifndef SHIM_FORTRAN_HANDLES_H
#define SHIM_FORTRAN_HANDLES_H

#include <mpi.h>

#if MPI_ABI_VERSION > 0
typedef int MPI_Fint;
#define MPI_Comm_c2f MPI_Comm_toint
#define MPI_Comm_f2c MPI_Comm_fromint
#define MPI_Op_f2c MPI_Op_fromint
#define MPI_Request_c2f MPI_Request_toint
#define MPI_Request_f2c MPI_Request_fromint
#define MPI_Type_f2c MPI_Type_fromint
#define MPI_Win_c2f MPI_Win_toint
#define MPI_Win_f2c MPI_Win_fromint
#endif

#endif

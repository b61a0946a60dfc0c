/* All the functions that the MPI library declares. Open MPI keeps its extensions apart, and in
 * release 4 the persistent collectives are among them. */
#include <mpi.h>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

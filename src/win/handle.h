/* A served window's handle is an empty window of the MPI library's, on this process alone. Any
 * thread may make or free one, without the global lock. Both return the library's error. */
#ifndef WIN_HANDLE_H
#define WIN_HANDLE_H

#include <mpi.h>

int handle_make(int unit, MPI_Info info, MPI_Win *handle);

/* Runs the callbacks of its attributes. */
int handle_free(MPI_Win *handle);

#endif

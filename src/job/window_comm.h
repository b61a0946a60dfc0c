/* The communicator that we have made for one window of the MPI library. */
#ifndef JOB_WINDOW_COMM_H
#define JOB_WINDOW_COMM_H

#include <mpi.h>

/* Frees it, unless this MPI library needs it to outlast the window. `win` may be MPI_WIN_NULL. */
void window_comm_release(MPI_Comm comm, MPI_Win win);

/* Frees that window, and then any communicator that was kept for it. */
void window_comm_free_window(MPI_Win *win);

#endif

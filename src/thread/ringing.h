/* Wakes the progress threads of a window that passes through, when their origin is about to wait.
 *
 * Their timers alone would serve it, but late. A ring costs several small operations and does
 * nothing for a target that is in MPI, so an origin spends on rings only a share of the time that
 * stalls have cost it. Callers hold the native lock, and not the global one. */
#ifndef THREAD_RINGING_H
#define THREAD_RINGING_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

enum { RINGING_ALL = -32000 }; /* no MPI's MPI_PROC_NULL */

/* Collective over `comm`, on which the window has just been made. */
void ringing_add_window(MPI_Win handle, MPI_Comm comm);
void ringing_remove_window(MPI_Win handle);

/* After an operation. */
void ringing_note_operation(MPI_Win handle, int rank, MPI_Count count, MPI_Datatype type);

/* Round a call that waits for `rank`, or for the targets of the latest operations. The first
 * returns what the second needs, which returns `error`. */
int64_t ringing_begin_wait(MPI_Win handle, int rank);
int ringing_end_wait(int64_t start, int error);

/* For the progress thread: sleeps for `time` or until it is rung, which sets `rung`. Returns false
 * at once if it has no bell. */
bool ringing_sleep(int64_t time, bool *rung);

/* Once the progress thread has ended. */
void ringing_stop(void);

#endif

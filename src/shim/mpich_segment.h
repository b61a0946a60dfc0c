/* MPICH 5 gives a host's shared memory the same name each time that it starts, and the last process
 * to leave it removes the name. One that had opened it again by then would wait there alone for
 * ever. Callers take turns. */
#ifndef SHIM_MPICH_SEGMENT_H
#define SHIM_MPICH_SEGMENT_H

/* Before a call that may end MPI. */
void mpich_segment_note(void);

/* After the end, and before MPI starts again. */
void mpich_segment_await_removal(void);

#endif

/* Collectives for set-up, migration and output. Unlike MPI's blocking ones they give up the core
 * while they wait, which a ghost or another rank may need. */
#ifndef MD_COLLECTIVE_H
#define MD_COLLECTIVE_H

#include <mpi.h>
#include <sched.h>
#include <stddef.h>

/* Collective. Finds out whether this host has more ranks than cores, for collective_pause. */
void collective_survey(MPI_Comm comm);

/* Collective. The cores that each rank of this host may use, in the order of the ranks, for free().
 * Sets `*count` to their number and `*own` to the caller's place. */
cpu_set_t *collective_host_cores(MPI_Comm comm, int *count, int *own);

/* Between two looks of a wait that began at the timer_now() `since`. */
void collective_pause(double since);

void collective_wait(MPI_Request *request);
void collective_barrier(MPI_Comm comm);
void collective_broadcast(void *values, int count, MPI_Datatype type, int root, MPI_Comm comm);

/* Rank 0's bytes, of which only it need know the size. Returns a copy for free(), and sets `*size`.
 */
void *collective_share(const void *bytes, size_t *size, MPI_Comm comm);

/* In place, with the result on every rank. */
void collective_reduce(void *values, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);

/* Sends record i to ranks[i]. Returns the records that came here, for free(), in the order of
 * their senders, and sets `*received` to their number. */
void *collective_route(const void *records, size_t size, int count, const int ranks[],
                       int *received, MPI_Comm comm);

#endif

/* Open MPI 5 duplicates its own world at a process's first partitioned call, and completes no such
 * request until all have done so. So when the ranks begin, each ghost sends itself one partition.
 */
#ifndef GHOST_PARTITIONS_H
#define GHOST_PARTITIONS_H

#include <mpi.h>
#include <stdint.h>

struct partitions {
    enum { PARTITIONS_UNUSED, PARTITIONS_JOINING, PARTITIONS_JOINED } state;
    int64_t next_look;
    MPI_Request requests[2];
    char *bytes; /* they outlast the ghost's loop if some rank never begins */
};

/* In a rank, at its first partitioned call. */
void partitions_tell_ghosts(void);

/* In a ghost. It never blocks, since the other ranks may make their first call much later. */
void partitions_step(struct partitions *partitions);

#endif

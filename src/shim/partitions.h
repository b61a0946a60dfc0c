/* Open MPI 5 duplicates its own world at a process's first partitioned call, and completes no such
 * request until all have done so. A ghost would never make one. That set-up can itself hang now and
 * then, so only a job whose program names such a call goes through it. */
#ifndef SHIM_PARTITIONS_H
#define SHIM_PARTITIONS_H

/* Collective over all processes. Each sends itself one partition, where that is needed. */
void partitions_start(void);

/* Before a partitioned request is made: ends the job if it could never complete. */
void partitions_check(void);

#endif

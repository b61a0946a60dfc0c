/* Open MPI 5 duplicates its own world at a process's first partitioned call, and completes no such
 * request until all have done so. A ghost would never make one. */
#ifndef JOB_PARTITIONS_H
#define JOB_PARTITIONS_H

/* Collective over all processes. Each sends itself one partition, where that is needed. */
void partitions_start(void);

#endif

/* Blocking messages between two processes, for the report and the trace, while no ghost serves. */
#ifndef STATS_GATHER_H
#define STATS_GATHER_H

#include "job/job.h"
#include "job/progress.h"

static inline void gather_send(const void *data, int bytes, int process)
{
    WAIT_FOR_CALL("another process to take its message", PMPI_Isend, data, bytes, MPI_BYTE, process,
                  JOB_TAG_RECORDS, job.everyone);
}

static inline void gather_receive(void *data, int bytes, int process)
{
    WAIT_FOR_CALL("a message from another process", PMPI_Irecv, data, bytes, MPI_BYTE, process,
                  JOB_TAG_RECORDS, job.everyone);
}

#endif

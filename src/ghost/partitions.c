#include "ghost/partitions.h"

#include "job/job.h"
#include "util/log.h"

#include <stdlib.h>

void partitions_step(struct partitions *partitions)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Request *requests = partitions->requests;
    if (partitions->state == PARTITIONS_WANTED) {
        char *bytes = partitions->bytes = allocate_or_die(2, 1);
        PMPI_Psend_init(&bytes[0], 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[0]);
        PMPI_Precv_init(&bytes[1], 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[1]);
        PMPI_Start(&requests[0]);
        PMPI_Start(&requests[1]);
        PMPI_Pready(0, requests[0]);
        partitions->state = PARTITIONS_JOINING;
    }
    int have_ended = 0;
    if (partitions->state == PARTITIONS_JOINING)
        PMPI_Testall(2, requests, &have_ended, (MPI_Status[2]){0});
    if (have_ended) {
        PMPI_Request_free(&requests[0]);
        PMPI_Request_free(&requests[1]);
        free(partitions->bytes);
        partitions->state = PARTITIONS_JOINED;
    }
#else
    (void)partitions;
#endif
}

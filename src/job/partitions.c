#include "job/partitions.h"

#include "job/job.h"
#include "job/native.h"
#include "job/progress.h"

void partitions_start(void)
{
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    if (!native.is_open_mpi || job.ranks == job.size)
        return;
    char sent = 0, received;
    MPI_Request requests[2];
    PMPI_Psend_init(&sent, 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[0]);
    PMPI_Precv_init(&received, 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[1]);
    PMPI_Start(&requests[0]);
    PMPI_Start(&requests[1]);
    PMPI_Pready(0, requests[0]);
    wait_for_requests(2, requests, WAIT_FOR_START);
    PMPI_Request_free(&requests[0]);
    PMPI_Request_free(&requests[1]);
#endif
}

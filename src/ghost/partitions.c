#include "ghost/partitions.h"

#include "job/doorbell.h"
#include "job/job.h"
#include "job/native.h"
#include "util/base.h"
#include "util/log.h"

#include <stdlib.h>

#define LOOK_INTERVAL (10 * MILLISECOND)

static bool needs_ghosts(void)
{
    return native.is_open_mpi && job.active;
}

void partitions_tell_ghosts(void)
{
    if (needs_ghosts() && job.processes[job.self].index == 0)
        doorbell_tell_node(NULL, 0, JOB_TAG_PARTITIONS);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void join_if_told(struct partitions *partitions)
{
    int64_t now = clock_now();
    if (now < partitions->next_look)
        return;
    partitions->next_look = now + LOOK_INTERVAL;
    int is_told;
    PMPI_Iprobe(MPI_ANY_SOURCE, JOB_TAG_PARTITIONS, job.everyone, &is_told, MPI_STATUS_IGNORE);
    if (!is_told)
        return;
    PMPI_Recv(NULL, 0, MPI_BYTE, MPI_ANY_SOURCE, JOB_TAG_PARTITIONS, job.everyone,
              MPI_STATUS_IGNORE);
    MPI_Request *requests = partitions->requests;
    char *bytes = partitions->bytes = allocate_or_die(2, 1);
    PMPI_Psend_init(&bytes[0], 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[0]);
    PMPI_Precv_init(&bytes[1], 1, 1, MPI_BYTE, 0, 0, job.alone, MPI_INFO_NULL, &requests[1]);
    PMPI_Start(&requests[0]);
    PMPI_Start(&requests[1]);
    PMPI_Pready(0, requests[0]);
    partitions->state = PARTITIONS_JOINING;
}

void partitions_step(struct partitions *partitions)
{
    if (partitions->state == PARTITIONS_UNUSED && needs_ghosts())
        join_if_told(partitions);
    int have_ended = 0;
    if (partitions->state == PARTITIONS_JOINING)
        PMPI_Testall(2, partitions->requests, &have_ended, (MPI_Status[2]){0});
    if (!have_ended)
        return;
    PMPI_Request_free(&partitions->requests[0]);
    PMPI_Request_free(&partitions->requests[1]);
    free(partitions->bytes);
    partitions->state = PARTITIONS_JOINED;
}
#else
void partitions_step(struct partitions *partitions)
{
    (void)partitions;
}
#endif

#include "redirect/grequest.h"

#include "job/job.h"
#include "util/log.h"

#include <stdlib.h>

struct grequest {
    atomic_int *open;
    int waits_for;
    MPI_Request request; /* once published */
};

struct grequest *grequest_begin(atomic_int *open)
{
    struct grequest *grequest = allocate_or_die(1, sizeof *grequest);
    grequest->request = MPI_REQUEST_NULL;
    grequest->open = open;
    return grequest;
}

void grequest_extend(struct grequest *grequest)
{
    grequest->waits_for++;
}

void grequest_reduce(struct grequest *grequest)
{
    if (--grequest->waits_for > 0 || grequest->request == MPI_REQUEST_NULL)
        return;
    PMPI_Grequest_complete(grequest->request);
    --*grequest->open;
    free(grequest);
}

static int describe(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static int release(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

MPI_Request grequest_publish(struct grequest *grequest)
{
    MPI_Request request;
    if (grequest && grequest->waits_for > 0) {
        PMPI_Grequest_start(describe, release, cancel, NULL, &grequest->request);
        ++*grequest->open;
        return grequest->request;
    }
    free(grequest);
    PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, JOB_TAG_UNUSED, job.alone, &request);
    return request;
}

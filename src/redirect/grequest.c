#include "redirect/grequest.h"

#include "job/job.h"
#include "util/grequest_stubs.h"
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

MPI_Request grequest_publish(struct grequest *grequest)
{
    MPI_Request request;
    if (grequest && grequest->waits_for > 0) {
        grequest_stub_start(&grequest->request);
        ++*grequest->open;
        return grequest->request;
    }
    free(grequest);
    PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, JOB_TAG_UNUSED, job.alone, &request);
    return request;
}

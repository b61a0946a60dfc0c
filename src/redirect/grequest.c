#include "redirect/grequest.h"

#include "job/job.h"
#include "util/log.h"

#include <stdlib.h>

struct completion {
    int waits_for;
    MPI_Request request; /* a generalised one, once published */
};

atomic_int completions_pending;

struct completion *completion_begin(void)
{
    struct completion *completion = allocate_or_die(1, sizeof *completion);
    completion->request = MPI_REQUEST_NULL;
    return completion;
}

void completion_extend(struct completion *completion)
{
    completion->waits_for++;
}

void completion_reduce(struct completion *completion)
{
    if (--completion->waits_for > 0 || completion->request == MPI_REQUEST_NULL)
        return;
    PMPI_Grequest_complete(completion->request);
    completions_pending--;
    free(completion);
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

MPI_Request completion_publish(struct completion *completion)
{
    MPI_Request request;
    if (completion && completion->waits_for > 0) {
        PMPI_Grequest_start(describe, release, cancel, NULL, &completion->request);
        completions_pending++;
        return completion->request;
    }
    free(completion);
    PMPI_Irecv(NULL, 0, MPI_BYTE, MPI_PROC_NULL, JOB_TAG_UNUSED, job.alone, &request);
    return request;
}

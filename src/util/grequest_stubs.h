/* Callbacks for a generalized request that has nothing to report, to free or to cancel. */
#ifndef UTIL_GREQUEST_STUBS_H
#define UTIL_GREQUEST_STUBS_H

#include <mpi.h>
#include <stddef.h>

static inline int grequest_stub_query(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_SOURCE = MPI_ANY_SOURCE;
    status->MPI_TAG = MPI_ANY_TAG;
    PMPI_Status_set_cancelled(status, 0);
    return PMPI_Status_set_elements(status, MPI_BYTE, 0);
}

static inline int grequest_stub_free(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static inline int grequest_stub_cancel(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* Starts one that has all three. */
static inline void grequest_stub_start(MPI_Request *request)
{
    PMPI_Grequest_start(grequest_stub_query, grequest_stub_free, grequest_stub_cancel, NULL,
                        request);
}

#endif

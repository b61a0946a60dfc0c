#include "shim/waiting.h"

int waiting_complete(MPI_Request *request, MPI_Status *status, const char *function)
{
    int error = MPI_SUCCESS, done;
    if (WAITED_BY_TESTS(function, error, PMPI_Test(request, &done, status), done))
        return error;
    return PMPI_Wait(request, status);
}

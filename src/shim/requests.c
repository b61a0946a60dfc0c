/* Entry points that wait for requests. Only we can complete those of operations that went to a
 * ghost, or send the rest of a long transfer, so until then a wait is a loop of tests. */
#include "shim/rank.h"
#include "shim/timing.h"

/* Returns from the entry point once `test` fails or leaves `is_over` true. Goes on if the MPI
 * library can do the rest of the wait alone. */
#define WAIT_BY_TESTS(test, is_over)                                                               \
    if (rank_needs_progress() && !progress_is_running) {                                           \
        int64_t start = rank_origin.grequests ? timing_begin() : 0;                                \
        int error = MPI_SUCCESS, over = false;                                                     \
        rank_catch_up(false);                                                                      \
        global_lock();                                                                             \
        WAIT_UNTIL(!rank_needs_progress() || (error = UNLOCKED(test), over = error || (is_over)),  \
                   origin_explain, &rank_origin, NULL);                                            \
        global_unlock();                                                                           \
        timing_end(start, MPI_WIN_NULL, __func__, error);                                          \
        if (over)                                                                                  \
            return error;                                                                          \
    }

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    int done;
    WAIT_BY_TESTS(PMPI_Test(request, &done, status), done);
    return PMPI_Wait(request, status);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status array_of_statuses[])
{
    int done;
    WAIT_BY_TESTS(PMPI_Testall(count, array_of_requests, &done, array_of_statuses), done);
    return PMPI_Waitall(count, array_of_requests, array_of_statuses);
}

int MPI_Waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status)
{
    int done;
    WAIT_BY_TESTS(PMPI_Testany(count, array_of_requests, indx, &done, status), done);
    return PMPI_Waitany(count, array_of_requests, indx, status);
}

int MPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[])
{
    WAIT_BY_TESTS(
        PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses),
        *outcount != 0);
    return PMPI_Waitsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

/* Entry points that complete requests. Only we can complete those of operations that went to a
 * ghost, or send the rest of a long transfer, so until then a wait becomes a loop of tests. */
#include "redirect/origin.h"
#include "shim/timing.h"

static bool advance_pending(void)
{
    if (!(atomic_load_explicit(&completions_pending, memory_order_relaxed) |
          atomic_load_explicit(&convoys_waiting, memory_order_relaxed))) {
        progress_before_host();
        return false;
    }
    guard_enter();
    progress_advance();
    guard_leave();
    return true;
}

static void pause_pending(struct wait *wait)
{
    if (stuck_is_due(wait)) {
        guard_enter();
        progress_explain(wait);
        guard_leave();
    }
    wait_pause(wait);
}

static int64_t watch_begin_if_pending(void)
{
    return atomic_load_explicit(&completions_pending, memory_order_relaxed) ? watch_begin() : 0;
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    int64_t start = watch_begin_if_pending();
    for (struct wait wait = {0}; advance_pending(); pause_pending(&wait)) {
        int done, error = PMPI_Test(request, &done, status);
        if (error || done)
            return watch_end(start, MPI_WIN_NULL, __func__, error);
    }
    watch_end(start, MPI_WIN_NULL, __func__, MPI_SUCCESS);
    return PMPI_Wait(request, status);
}

int MPI_Waitall(int count, MPI_Request array_of_requests[], MPI_Status array_of_statuses[])
{
    int64_t start = watch_begin_if_pending();
    for (struct wait wait = {0}; advance_pending(); pause_pending(&wait)) {
        int done, error = PMPI_Testall(count, array_of_requests, &done, array_of_statuses);
        if (error || done)
            return watch_end(start, MPI_WIN_NULL, __func__, error);
    }
    watch_end(start, MPI_WIN_NULL, __func__, MPI_SUCCESS);
    return PMPI_Waitall(count, array_of_requests, array_of_statuses);
}

int MPI_Waitany(int count, MPI_Request array_of_requests[], int *indx, MPI_Status *status)
{
    int64_t start = watch_begin_if_pending();
    for (struct wait wait = {0}; advance_pending(); pause_pending(&wait)) {
        int done, error = PMPI_Testany(count, array_of_requests, indx, &done, status);
        if (error || done)
            return watch_end(start, MPI_WIN_NULL, __func__, error);
    }
    watch_end(start, MPI_WIN_NULL, __func__, MPI_SUCCESS);
    return PMPI_Waitany(count, array_of_requests, indx, status);
}

int MPI_Waitsome(int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[])
{
    int64_t start = watch_begin_if_pending();
    for (struct wait wait = {0}; advance_pending(); pause_pending(&wait)) {
        int error = PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices,
                                  array_of_statuses);
        if (error || *outcount != 0)
            return watch_end(start, MPI_WIN_NULL, __func__, error);
    }
    watch_end(start, MPI_WIN_NULL, __func__, MPI_SUCCESS);
    return PMPI_Waitsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

/* A program that spins on a test may be keeping the ghost that it waits for off the core. */
static void advance_politely(void)
{
    if (advance_pending() && completions_pending)
        wait_pause(&(struct wait){0});
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    advance_politely();
    return PMPI_Test(request, flag, status);
}

int MPI_Testall(int count, MPI_Request array_of_requests[], int *flag,
                MPI_Status array_of_statuses[])
{
    advance_politely();
    return PMPI_Testall(count, array_of_requests, flag, array_of_statuses);
}

int MPI_Testany(int count, MPI_Request array_of_requests[], int *indx, int *flag,
                MPI_Status *status)
{
    advance_politely();
    return PMPI_Testany(count, array_of_requests, indx, flag, status);
}

int MPI_Testsome(int incount, MPI_Request array_of_requests[], int *outcount,
                 int array_of_indices[], MPI_Status array_of_statuses[])
{
    advance_politely();
    return PMPI_Testsome(incount, array_of_requests, outcount, array_of_indices, array_of_statuses);
}

int MPI_Request_get_status(MPI_Request request, int *flag, MPI_Status *status)
{
    advance_politely();
    return PMPI_Request_get_status(request, flag, status);
}

#if MPI_VERSION >= 4 || (defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5)
int MPI_Parrived(MPI_Request request, int partition, int *flag)
{
    progress_before_host();
    return PMPI_Parrived(request, partition, flag);
}
#endif

#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
int MPI_Request_get_status_all(int count, const MPI_Request array_of_requests[], int *flag,
                               MPI_Status *array_of_statuses)
{
    advance_politely();
    return PMPI_Request_get_status_all(count, array_of_requests, flag, array_of_statuses);
}

int MPI_Request_get_status_any(int count, const MPI_Request array_of_requests[], int *indx,
                               int *flag, MPI_Status *status)
{
    advance_politely();
    return PMPI_Request_get_status_any(count, array_of_requests, indx, flag, status);
}

int MPI_Request_get_status_some(int incount, const MPI_Request array_of_requests[], int *outcount,
                                int array_of_indices[], MPI_Status *array_of_statuses)
{
    advance_politely();
    return PMPI_Request_get_status_some(incount, array_of_requests, outcount, array_of_indices,
                                        array_of_statuses);
}
#endif

/* Entry points that start, complete and free requests. */
#include "shim/waiting.h"
#include "thread/tracking.h"

static int wait_one(MPI_Request *request, MPI_Status *status)
{
    return waiting_complete(request, status, "MPI_Wait");
}

static __attribute__((noinline)) int wait_all(int count, MPI_Request *requests,
                                              MPI_Status *statuses)
{
    int done;
    int error = MPI_SUCCESS;
    if (WAITED_BY_TESTS("MPI_Waitall", error, PMPI_Testall(count, requests, &done, statuses), done))
        return error;
    return PMPI_Waitall(count, requests, statuses);
}

static __attribute__((noinline)) int wait_any(int count, MPI_Request *requests, int *index,
                                              MPI_Status *status)
{
    int done;
    int error = MPI_SUCCESS;
    if (WAITED_BY_TESTS("MPI_Waitany", error, PMPI_Testany(count, requests, index, &done, status),
                        done))
        return error;
    return PMPI_Waitany(count, requests, index, status);
}

static __attribute__((noinline)) int wait_some(int count, MPI_Request *requests, int *done,
                                               int *indices, MPI_Status *statuses)
{
    int error = MPI_SUCCESS;
    if (WAITED_BY_TESTS("MPI_Waitsome", error,
                        PMPI_Testsome(count, requests, done, indices, statuses), *done != 0))
        return error;
    return PMPI_Waitsome(count, requests, done, indices, statuses);
}

/* Keeps that loop off the common path. */
#define WAITING(by_tests, plain, ...)                                                              \
    (__builtin_expect(rank_needs_progress(), 0) ? by_tests(__VA_ARGS__) : plain(__VA_ARGS__))
#define TESTING(call) (rank_before_testing_call(), (call))

/* The body of an entry point that completes all of its requests if `is_done`, and otherwise none.
 */
#define COMPLETE_ALL(count, requests, call, is_done)                                               \
    ENTER_MPI;                                                                                     \
    struct completion completion = tracking_begin(count, requests);                                \
    int live = tracking_count_live(&completion);                                                   \
    int error = (call);                                                                            \
    bool done = !error && (is_done);                                                               \
    if (error || (done && tracking_counts.persistent))                                             \
        live -= tracking_count_live(&completion);                                                  \
    tracking_end(&completion, done || error ? live : 0, done ? (count) : 0, NULL);                 \
    return error

/* After another error the list may be unwritten. To leave a request counted costs only naps. */
ALWAYS_INLINE void end_listed(const struct completion *completion, int error, const int *count,
                              const int *indices)
{
    int class = MPI_SUCCESS, freed = 0;
    if (error)
        PMPI_Error_class(error, &class);
    bool is_written = (!error || class == MPI_ERR_IN_STATUS) && count && indices;
    int listed = is_written && *count <= completion->count ? *count : 0;
    for (int i = 0; i < listed; i++) {
        if (indices[i] < 0 || indices[i] >= completion->count)
            listed = i;
        else
            freed += completion->requests[indices[i]] == MPI_REQUEST_NULL;
    }
    tracking_end(completion, freed, listed, indices);
}

/* The same for one that lists those that it completes. */
#define COMPLETE_LISTED(count, requests, call, listed, indices)                                    \
    ENTER_MPI;                                                                                     \
    struct completion completion = tracking_begin(count, requests);                                \
    int error = (call);                                                                            \
    end_listed(&completion, error, listed, indices);                                               \
    return error

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    COMPLETE_ALL(1, request, WAITING(wait_one, PMPI_Wait, request, status), true);
}

int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status)
{
    COMPLETE_ALL(1, request, TESTING(PMPI_Test(request, flag, status)), *flag);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    COMPLETE_ALL(count, requests, WAITING(wait_all, PMPI_Waitall, count, requests, statuses), true);
}

int MPI_Testall(int count, MPI_Request requests[], int *flag, MPI_Status statuses[])
{
    COMPLETE_ALL(count, requests, TESTING(PMPI_Testall(count, requests, flag, statuses)), *flag);
}

int MPI_Waitany(int count, MPI_Request requests[], int *indx, MPI_Status *status)
{
    COMPLETE_LISTED(count, requests, WAITING(wait_any, PMPI_Waitany, count, requests, indx, status),
                    &(int){1}, indx);
}

int MPI_Testany(int count, MPI_Request requests[], int *indx, int *flag, MPI_Status *status)
{
    COMPLETE_LISTED(count, requests, TESTING(PMPI_Testany(count, requests, indx, flag, status)),
                    &(int){!error && flag && *flag}, indx);
}

int MPI_Waitsome(int count, MPI_Request requests[], int *outcount, int indices[],
                 MPI_Status statuses[])
{
    COMPLETE_LISTED(count, requests,
                    WAITING(wait_some, PMPI_Waitsome, count, requests, outcount, indices, statuses),
                    outcount, indices);
}

int MPI_Testsome(int count, MPI_Request requests[], int *outcount, int indices[],
                 MPI_Status statuses[])
{
    COMPLETE_LISTED(count, requests,
                    TESTING(PMPI_Testsome(count, requests, outcount, indices, statuses)), outcount,
                    indices);
}

int MPI_Start(MPI_Request *request)
{
    ENTER_MPI;
    rank_before_local_call();
    return tracking_start(1, request, false);
}

int MPI_Startall(int count, MPI_Request requests[])
{
    ENTER_MPI;
    rank_before_local_call();
    return tracking_start(count, requests, true);
}

int MPI_Request_free(MPI_Request *request)
{
    ENTER_MPI;
    return tracking_free(request);
}

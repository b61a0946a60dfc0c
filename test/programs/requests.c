/* The requests of RMA calls, among ordinary ones, in every call that completes requests. */
#include "calls.h"

enum { LARGE = 150000, RMA_REQUESTS = CALLS - RPUT, TAG = 17 };
enum { RECEIVE = RMA_REQUESTS, SEND, NOTHING, COLLECTIVE, NOWHERE, REQUESTS };

static MPI_Win win;

/* Each completes at least one request. It stores their indices and statuses, and their number. */
typedef int completer(MPI_Request requests[], int indices[], MPI_Status statuses[]);

static int first_active(const MPI_Request requests[])
{
    int index = 0;
    while (requests[index] == MPI_REQUEST_NULL)
        index++;
    return index;
}

static int all_active(const MPI_Request requests[], int indices[])
{
    int count = 0;
    for (int i = 0; i < REQUESTS; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            indices[count++] = i;
    return count;
}

static int by_wait(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    *indices = first_active(requests);
    MPI_Wait(&requests[*indices], statuses);
    return 1;
}

static int by_test(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    *indices = first_active(requests);
    for (int tries = 0, done = 0; !done; relax(tries++))
        MPI_Test(&requests[*indices], &done, statuses);
    return 1;
}

static int by_get_status(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    int done = 0;
    *indices = first_active(requests);
    for (int tries = 0; !done; relax(tries++))
        MPI_Request_get_status(requests[*indices], &done, statuses);
    MPI_Test(&requests[*indices], &done, MPI_STATUS_IGNORE);
    CHECK(done);
    return 1;
}

static int by_waitany(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    MPI_Waitany(REQUESTS, requests, indices, statuses);
    return 1;
}

static int by_testany(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    for (int tries = 0, done = 0; !done; relax(tries++))
        MPI_Testany(REQUESTS, requests, indices, &done, statuses);
    return 1;
}

static int by_waitsome(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    int count;
    MPI_Waitsome(REQUESTS, requests, &count, indices, statuses);
    return count;
}

static int by_testsome(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    int count = 0;
    for (int tries = 0; count == 0; relax(tries++))
        MPI_Testsome(REQUESTS, requests, &count, indices, statuses);
    return count;
}

static int compact(int count, const int indices[], MPI_Status statuses[])
{
    for (int i = 0; i < count; i++)
        statuses[i] = statuses[indices[i]];
    return count;
}

static int by_waitall(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    int count = all_active(requests, indices);
    MPI_Waitall(REQUESTS, requests, statuses);
    return compact(count, indices, statuses);
}

static int by_testall(MPI_Request requests[], int indices[], MPI_Status statuses[])
{
    int count = all_active(requests, indices);
    for (int tries = 0, done = 0; !done; relax(tries++))
        MPI_Testall(REQUESTS, requests, &done, statuses);
    return compact(count, indices, statuses);
}

/* With no flush in between, a completed request alone must deliver a result and free an origin. */
static void complete_a_mixture(completer *complete, long *mine, int count)
{
    MPI_Request requests[REQUESTS];
    long *origins = longs_of(RMA_REQUESTS * count, 5),
         *results = longs_of(RMA_REQUESTS * count, -1);
    int received = -1;
    fill_longs(mine, RMA_REQUESTS * count, 10 + rank);
    settle(win);

    MPI_Irecv(&received, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD, &requests[RECEIVE]);
    for (int i = 0; i < RMA_REQUESTS; i++) {
        int at = i * count;
        struct arguments arguments = on_longs(origins + at, results + at, count, next, at, win);
        requests[i] = launch(RPUT + i, &arguments);
    }
    MPI_Isend(&rank, 1, MPI_INT, next, TAG, MPI_COMM_WORLD, &requests[SEND]);
    requests[NOTHING] = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &requests[COLLECTIVE]);
    MPI_Rget(results, 1, MPI_LONG, MPI_PROC_NULL, 0, 1, MPI_LONG, win, &requests[NOWHERE]);

    bool seen[REQUESTS] = {[NOTHING] = true};
    for (int left = REQUESTS - 1; left > 0;) {
        int indices[REQUESTS];
        MPI_Status statuses[REQUESTS];
        int completed = complete(requests, indices, statuses);
        CHECK(completed > 0);
        for (int k = 0; k < completed; k++, left--) {
            int i = indices[k];
            CHECK(i >= 0 && i < REQUESTS && !seen[i] && requests[i] == MPI_REQUEST_NULL);
            seen[i] = true;
            if (i == RECEIVE)
                CHECK(received == previous && statuses[k].MPI_SOURCE == previous &&
                      statuses[k].MPI_TAG == TAG);
            if (i < RMA_REQUESTS) {
                CHECK_ALL(results + i * count, count, calls[RPUT + i].fetches ? 10 + next : -1);
                fill_longs(origins + i * count, count, -2);
            }
        }
    }
    settle(win);
    for (int i = 0; i < RMA_REQUESTS; i++)
        CHECK_ALL(mine + i * count, count, RPUT + i == RGET ? 10 + rank : 5);
    free(origins);
    free(results);
}

static void every_completion_call(void)
{
    completer *completers[] = {by_wait,     by_test,     by_get_status, by_waitany, by_testany,
                               by_waitsome, by_testsome, by_waitall,    by_testall};
    const int counts[] = {1, 2000, LARGE};
    long *mine = window_of_longs(RMA_REQUESTS * LARGE, &win);
    MPI_Win_lock_all(0, win);
    for (int c = 0; c < LENGTH(completers); c++)
        for (int i = 0; i < LENGTH(counts); i++) {
            describe("completer %d, %d longs", c, counts[i]);
            complete_a_mixture(completers[c], mine, counts[i]);
        }
    unlock_and_free(&win);
}

/* The message is sent only after the get completes, so waiting for it first would hang. */
static void beside_a_receive_that_cannot_finish(void)
{
    completer *completers[] = {by_waitany, by_testany, by_waitsome, by_testsome};
    long *results = longs_of(LARGE, -1);
    window_of_longs(LARGE, &win);
    MPI_Win_lock_all(0, win);
    for (int c = 0; c < LENGTH(completers); c++) {
        MPI_Request requests[REQUESTS];
        MPI_Status statuses[REQUESTS];
        int indices[REQUESTS], done;
        for (int i = 0; i < REQUESTS; i++)
            requests[i] = MPI_REQUEST_NULL;
        MPI_Irecv(NULL, 0, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &requests[0]);
        RMA(next, MPI_Rget(results, LARGE, MPI_LONG, next, 0, LARGE, MPI_LONG, win, &requests[1]));
        MPI_Testall(REQUESTS, requests, &done, statuses);
        CHECK(!done && requests[1] != MPI_REQUEST_NULL);
        CHECK_EQUAL(completers[c](requests, indices, statuses), 1);
        CHECK_EQUAL(indices[0], 1);
        CHECK_ALL(results, LARGE, 0);
        send_signal(rank);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    }
    unlock_and_free(&win);
    free(results);
}

static void beside_persistent_requests(void)
{
    long *mine = window_of_longs(1, &win), fetched;
    int received, index;
    MPI_Request requests[3];
    *mine = 10 + rank;
    MPI_Recv_init(&received, 1, MPI_INT, previous, TAG, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(&rank, 1, MPI_INT, next, TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Win_lock_all(0, win);
    settle(win);
    for (int started = 0; started < 2; started++) {
        fetched = received = -1;
        RMA(next, MPI_Rget(&fetched, 1, MPI_LONG, next, 0, 1, MPI_LONG, win, &requests[2]));
        if (started)
            MPI_Startall(2, requests);
        wait_all(3, requests);
        CHECK(fetched == 10 + next && received == (started ? previous : -1));
        MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE);
        CHECK_EQUAL(index, MPI_UNDEFINED);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    unlock_and_free(&win);
}

/* A flush or an unlock completes the operation, but the request stays until it is collected. */
static void collected_late(void)
{
    long *mine = window_of_longs(1, &win), fetched[3] = {0};
    MPI_Request requests[3];
    int done;
    *mine = 10 + rank;
    barrier();
    MPI_Win_lock(MPI_LOCK_SHARED, next, 0, win);
    for (int i = 0; i < 3; i++) {
        RMA(next, MPI_Rget(&fetched[i], 1, MPI_LONG, next, 0, 1, MPI_LONG, win, &requests[i]));
        if (i == 0)
            MPI_Win_flush(next, win);
    }
    CHECK_EQUAL(fetched[0], 10 + next);
    MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    CHECK(done);
    MPI_Win_unlock(next, win);
    CHECK_ALL(fetched, 3, 10 + next);
    MPI_Request converted =
        converts_handles() ? MPI_Request_f2c(MPI_Request_c2f(requests[1])) : requests[1];
    MPI_Test(&converted, &done, MPI_STATUS_IGNORE);
    CHECK(done);
    MPI_Win_free(&win);
    CHECK_EQUAL(MPI_Wait(&requests[2], MPI_STATUS_IGNORE), MPI_SUCCESS);
}

/* The standard allows these calls in passive epochs only. MPICH and Wraith allow them in any. */
static void in_a_fence_epoch(void)
{
    long *mine = window_of_longs(RMA_REQUESTS, &win), value = 5;
    fill_longs(mine, RMA_REQUESTS, 10 + rank);
    MPI_Win_fence(0, win);
    for (enum call call = RPUT; call < CALLS; call++) {
        long result = -1;
        struct arguments arguments = on_longs(&value, &result, 1, next, call - RPUT, win);
        perform(call, &arguments);
        CHECK_EQUAL(result, calls[call].fetches ? 10 + next : -1);
    }
    MPI_Win_fence(0, win);
    CHECK_BYTES(mine, ((long[]){5, 10 + rank, 5, 5}), RMA_REQUESTS * sizeof *mine);
    MPI_Win_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(every_completion_call),
                     CASE(beside_a_receive_that_cannot_finish), CASE(beside_persistent_requests),
                     CASE(collected_late), CASE(in_a_fence_epoch));
}

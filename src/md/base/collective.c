#include "md/base/collective.h"

#include "md/base/memory.h"
#include "md/base/timer.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A yield reaches only the processes of one scheduling group, and each rank may have its own. So on
 * a crowded host a wait that is older than this many seconds sleeps. */
#define YIELDING_TIME 50e-6

static bool crowded;

cpu_set_t *collective_host_cores(MPI_Comm comm, int *count, int *own)
{
    /* The host's name, and not MPI's idea of a node, because simulated nodes share cores. */
    struct affinity {
        char host[72];
        cpu_set_t cores;
    } mine = {0};
    gethostname(mine.host, sizeof mine.host - 1);
    if (sched_getaffinity(0, sizeof mine.cores, &mine.cores) != 0)
        memset(&mine.cores, 0xff, sizeof mine.cores);
    int self, ranks;
    MPI_Comm_rank(comm, &self);
    MPI_Comm_size(comm, &ranks);
    struct affinity *affinities = allocate(ranks, sizeof *affinities);
    MPI_Request request;
    MPI_Iallgather(&mine, sizeof mine, MPI_BYTE, affinities, sizeof mine, MPI_BYTE, comm, &request);
    collective_wait(&request);
    cpu_set_t *cores = allocate(ranks, sizeof *cores);
    *count = *own = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (strcmp(affinities[rank].host, mine.host) != 0)
            continue;
        *own += rank < self;
        cores[(*count)++] = affinities[rank].cores;
    }
    free(affinities);
    return cores;
}

void collective_survey(MPI_Comm comm)
{
    int count, own;
    cpu_set_t *cores = collective_host_cores(comm, &count, &own);
    for (int i = 1; i < count; i++)
        CPU_OR(cores, cores, &cores[i]);
    crowded = count > CPU_COUNT(cores);
    free(cores);
}

void collective_pause(double since)
{
    if (crowded && timer_now() - since > YIELDING_TIME)
        nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
    else
        sched_yield();
}

void collective_wait(MPI_Request *request)
{
    timer_begin(PHASE_COLLECTIVE);
    double since = timer_now();
    for (int done = 0;; collective_pause(since)) {
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
        if (done)
            break;
    }
    timer_end();
}

void collective_barrier(MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibarrier(comm, &request);
    collective_wait(&request);
}

void collective_broadcast(void *values, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Ibcast(values, count, type, root, comm, &request);
    collective_wait(&request);
}

void *collective_share(const void *bytes, size_t *size, MPI_Comm comm)
{
    const size_t piece = 1 << 30;
    int rank;
    MPI_Comm_rank(comm, &rank);
    collective_broadcast(size, sizeof *size, MPI_BYTE, 0, comm);
    char *copy = allocate(*size, 1);
    if (rank == 0 && *size)
        memcpy(copy, bytes, *size);
    for (size_t done = 0; done < *size; done += piece)
        collective_broadcast(copy + done, *size - done < piece ? *size - done : piece, MPI_BYTE, 0,
                             comm);
    return copy;
}

void collective_reduce(void *values, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, type, op, comm, &request);
    collective_wait(&request);
}

static int find_starts(int ranks, const int counts[], int starts[])
{
    int total = 0;
    for (int rank = 0; rank < ranks; rank++) {
        starts[rank] = total;
        total += counts[rank];
    }
    return total;
}

void *collective_route(const void *records, size_t size, int count, const int ranks[],
                       int *received, MPI_Comm comm)
{
    int rank_count;
    MPI_Comm_size(comm, &rank_count);
    int *out = allocate(rank_count, 4 * sizeof *out), *out_starts = out + rank_count;
    int *in = out_starts + rank_count, *in_starts = in + rank_count;
    for (int i = 0; i < count; i++)
        out[ranks[i]]++;
    MPI_Request request;
    MPI_Ialltoall(out, 1, MPI_INT, in, 1, MPI_INT, comm, &request);

    char *sorted = allocate(count, size);
    find_starts(rank_count, out, out_starts);
    for (int i = 0; i < count; i++)
        memcpy(sorted + size * out_starts[ranks[i]]++, (const char *)records + size * i, size);
    find_starts(rank_count, out, out_starts);
    collective_wait(&request);

    *received = find_starts(rank_count, in, in_starts);
    void *arrived = allocate(*received, size);
    MPI_Datatype record;
    MPI_Type_contiguous((int)size, MPI_BYTE, &record);
    MPI_Type_commit(&record);
    MPI_Ialltoallv(sorted, out, out_starts, record, arrived, in, in_starts, record, comm, &request);
    collective_wait(&request);
    MPI_Type_free(&record);
    free(sorted);
    free(out);
    return arrived;
}

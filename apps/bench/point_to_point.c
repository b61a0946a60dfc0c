/* Small messages: what a program that uses no RMA pays for the library. */
#include <mpi.h>

#include "benchmarks.h"
#include "measure.h"

enum { IN_FLIGHT = 64 };

static void round_trip(void *context, long index)
{
    struct bench *bench = context;
    long message = -1;
    if (bench->rank == ORIGIN) {
        MPI_Send(&index, 1, MPI_LONG, bench->target, 0, MPI_COMM_WORLD);
        MPI_Recv(&message, 1, MPI_LONG, bench->target, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        bench->correct &= message == index + 1;
    } else if (bench->rank == bench->target) {
        MPI_Recv(&message, 1, MPI_LONG, ORIGIN, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        message++;
        MPI_Send(&message, 1, MPI_LONG, ORIGIN, 0, MPI_COMM_WORLD);
    }
}

static void pass(struct bench *bench, long *message, bool sends)
{
    MPI_Request request;
    int peer = bench->rank == ORIGIN ? bench->target : ORIGIN;
    if (sends)
        MPI_Isend(message, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, &request);
    else
        MPI_Irecv(message, 1, MPI_LONG, peer, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void round_trip_by_requests(void *context, long index)
{
    struct bench *bench = context;
    long message = bench->rank == ORIGIN ? index : -1;
    if (bench->rank != ORIGIN && bench->rank != bench->target)
        return;
    pass(bench, &message, bench->rank == ORIGIN);
    message++;
    pass(bench, &message, bench->rank != ORIGIN);
    bench->correct &= message == index + 1;
}

static void stream(void *context, long index)
{
    struct bench *bench = context;
    long messages[IN_FLIGHT];
    MPI_Request requests[IN_FLIGHT];
    MPI_Status statuses[IN_FLIGHT];
    if (bench->rank != ORIGIN && bench->rank != bench->target)
        return;
    for (int i = 0; i < IN_FLIGHT; i++) {
        messages[i] = bench->rank == ORIGIN ? index + i : -1;
        if (bench->rank == ORIGIN)
            MPI_Isend(&messages[i], 1, MPI_LONG, bench->target, 0, MPI_COMM_WORLD, &requests[i]);
        else
            MPI_Irecv(&messages[i], 1, MPI_LONG, ORIGIN, 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Waitall(IN_FLIGHT, requests, statuses);
    messages[0] = messages[IN_FLIGHT - 1];
    pass(bench, messages, bench->rank != ORIGIN);
    bench->correct &= messages[0] == index + IN_FLIGHT - 1;
}

void bench_point_to_point(struct bench *bench)
{
    double seconds = measure_collective(round_trip, bench, bench_seconds(bench, SAMPLE_MS));
    bench_record(bench, "one way", "us", 1e6 * seconds / 2);
    seconds = measure_collective(round_trip_by_requests, bench, bench_seconds(bench, SAMPLE_MS));
    bench_record(bench, "one way, by requests", "us", 1e6 * seconds / 2);
    seconds = measure_collective(stream, bench, bench_seconds(bench, SAMPLE_MS));
    bench_record(bench, "one of a stream", "us", 1e6 * seconds / IN_FLIGHT);
}

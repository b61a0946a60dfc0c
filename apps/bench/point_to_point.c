/* Half the round trip of a small message: what a program that uses no RMA pays for the library. */
#include <mpi.h>

#include "benchmarks.h"
#include "measure.h"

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

void bench_point_to_point(struct bench *bench)
{
    double seconds = measure_collective(round_trip, bench, bench_seconds(bench, SAMPLE_MS));
    bench_record(bench, "one way", "us", 1e6 * seconds / 2);
}

/* Whether what a rank has started advances while it computes, and what that costs its computing. */
#include <mpi.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum kind { RECEIVER, SENDER, ALLREDUCE, BROADCAST, KIND_COUNT };
static const char *const kind_names[KIND_COUNT] = {"busy receiver", "busy sender", "busy allreduce",
                                                   "busy broadcast"};

enum { REPEATS = 3, MESSAGES_PER_PUT = 16 };

struct overlap {
    struct bench *bench;
    MPI_Comm pair; /* rank 0 of it waits, and rank 1 is busy */
    int member, cells;
    double *in, *out;
    double serial;
};

static void stamp(double *block, int cells, double value)
{
    block[0] = block[cells / 2] = block[cells - 1] = value;
}

static bool is_stamped(const double *block, int cells, double value)
{
    return block[0] == value && block[cells / 2] == value && block[cells - 1] == value;
}

/* Returns the time of the waiting rank's half, which begins when the other is computing. */
static double time_half(struct overlap *overlap, enum kind kind)
{
    double busy = bench_seconds(overlap->bench, BUSY_MS), *in = overlap->in, *out = overlap->out;
    int cells = overlap->cells, peer = !overlap->member;
    bool is_busy = overlap->member, sends = (kind == RECEIVER) != is_busy;
    MPI_Request request;
    stamp(out, cells, ++overlap->serial);
    MPI_Barrier(overlap->pair);
    if (!is_busy)
        measure_spin(busy / 10);
    double start = measure_now();
    if (kind == ALLREDUCE)
        MPI_Iallreduce(out, in, cells, MPI_DOUBLE, MPI_MAX, overlap->pair, &request);
    else if (kind == BROADCAST)
        MPI_Ibcast(sends ? out : in, cells, MPI_DOUBLE, 1, overlap->pair, &request);
    else if (sends)
        MPI_Isend(out, cells, MPI_DOUBLE, peer, 0, overlap->pair, &request);
    else
        MPI_Irecv(in, cells, MPI_DOUBLE, peer, 0, overlap->pair, &request);
    if (is_busy)
        measure_spin(busy);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    double seconds = measure_now() - start;
    if (kind == ALLREDUCE || !sends)
        overlap->bench->correct &= is_stamped(in, cells, overlap->serial);
    return seconds;
}

/* The ranks take long and short steps in turn, so that without progress each waits for a third of
 * its time. Returns the share of the time that it computed. */
static double exchange(struct overlap *overlap)
{
    double task = bench_seconds(overlap->bench, TASK_MS), work = 0;
    int steps = 2 * (1 + (int)(bench_seconds(overlap->bench, WORK_MS) / (4 * task)));
    int cells = overlap->cells, peer = !overlap->member;
    MPI_Barrier(overlap->pair);
    double start = measure_now();
    for (int step = 0; step < steps; step++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        stamp(overlap->out, cells, ++overlap->serial);
        MPI_Irecv(overlap->in, cells, MPI_DOUBLE, peer, 0, overlap->pair, &requests[0]);
        MPI_Isend(overlap->out, cells, MPI_DOUBLE, peer, 0, overlap->pair, &requests[1]);
        work += measure_compute((step + peer) % 2 ? 3 * task : task);
        MPI_Waitall(2, requests, statuses);
        overlap->bench->correct &= is_stamped(overlap->in, cells, overlap->serial);
    }
    MPI_Barrier(overlap->pair);
    return work / (measure_now() - start);
}

static double compute_beside_receive(struct overlap *overlap)
{
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_BYTE, !overlap->member, 0, overlap->pair, &request);
    double start = measure_now();
    double work = measure_compute(bench_seconds(overlap->bench, WORK_MS) / 2);
    double share = work / (measure_now() - start);
    MPI_Send(NULL, 0, MPI_BYTE, !overlap->member, 0, overlap->pair);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return share;
}

static void measure_pair(struct overlap *overlap)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        double samples[REPEATS];
        for (int i = 0; i < REPEATS; i++)
            samples[i] = time_half(overlap, kind);
        bench_record(overlap->bench, kind_names[kind], "us",
                     1e6 * measure_median(samples, REPEATS));
    }
    bench_record(overlap->bench, "exchange", "%", 100 * exchange(overlap));
    bench_record(overlap->bench, "beside a receive", "%", 100 * compute_beside_receive(overlap));
}

/* The origin's time in a large put, and in the flush that follows its computing. */
static void measure_busy_origin(struct bench *bench, int cells)
{
    struct window window = window_make(bench->options->flavour, cells);
    double *block = measure_allocate(cells * sizeof *block), samples[REPEATS] = {0};
    window_clear(&window, cells);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.handle);
    for (int i = 0; i < REPEATS && bench->rank == ORIGIN; i++) {
        stamp(block, cells, i + 1);
        double start = measure_now();
        MPI_Put(block, cells, MPI_DOUBLE, bench->target, 0, cells, MPI_DOUBLE, window.handle);
        samples[i] = measure_now() - start;
        measure_spin(bench_seconds(bench, BUSY_MS));
        start = measure_now();
        MPI_Win_flush(bench->target, window.handle);
        samples[i] += measure_now() - start;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_sync(window.handle);
    if (bench->rank == bench->target)
        bench->correct &= is_stamped(window.cells, cells, REPEATS);
    MPI_Win_unlock_all(window.handle);
    bench_record(bench, "busy origin", "us", 1e6 * measure_median(samples, REPEATS));
    free(block);
    window_free(&window);
}

void bench_overlap(struct bench *bench)
{
    size_t bytes = (size_t)bench->options->number[MESSAGE_KIB] << 10;
    struct overlap overlap = {.bench = bench,
                              .member = bench->rank == bench->target,
                              .cells = (int)(bytes / sizeof(double)),
                              .in = measure_allocate(bytes),
                              .out = measure_allocate(bytes)};
    bool takes_part = bench->rank == ORIGIN || overlap.member;
    MPI_Comm_split(MPI_COMM_WORLD, takes_part ? 0 : MPI_UNDEFINED, 0, &overlap.pair);
    if (takes_part) {
        measure_pair(&overlap);
        MPI_Comm_free(&overlap.pair);
    }
    free(overlap.in);
    free(overlap.out);
    measure_busy_origin(bench, MESSAGES_PER_PUT * overlap.cells);
}

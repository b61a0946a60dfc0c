/* The rate of large contiguous operations: a burst of them to separate blocks, then a flush. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum operation { PUT, GET, ACCUMULATE, OPERATION_COUNT };
static const char *const operation_names[OPERATION_COUNT] = {"put", "get", "accumulate"};
static const int block_sizes_kib[] = {64, 1024};

enum { BURST = 4, MAX_SAMPLES = 4096 };

struct transfer {
    struct window window;
    double *buffer;
    enum operation operation;
    int block; /* doubles */
};

static void burst(const struct transfer *transfer, int target)
{
    MPI_Win window = transfer->window.handle;
    int n = transfer->block;
    for (MPI_Aint at = 0; at < (MPI_Aint)BURST * n; at += n) {
        double *data = transfer->buffer + at;
        if (transfer->operation == PUT)
            MPI_Put(data, n, MPI_DOUBLE, target, at, n, MPI_DOUBLE, window);
        else if (transfer->operation == GET)
            MPI_Get(data, n, MPI_DOUBLE, target, at, n, MPI_DOUBLE, window);
        else
            MPI_Accumulate(data, n, MPI_DOUBLE, target, at, n, MPI_DOUBLE, MPI_SUM, window);
    }
    MPI_Win_flush(target, window);
}

/* Records the figure and returns the number of bursts. */
static int time_bursts(struct bench *bench, const struct transfer *transfer)
{
    double samples[MAX_SAMPLES];
    int count = 0;
    MPI_Win_lock(MPI_LOCK_SHARED, bench->target, 0, transfer->window.handle);
    burst(transfer, bench->target); /* pays for page faults and connections */
    double start = measure_now(), deadline = start + bench_seconds(bench, SAMPLE_MS);
    do {
        burst(transfer, bench->target);
        double end = measure_now();
        samples[count++] = end - start;
        start = end;
    } while (start < deadline && count < MAX_SAMPLES);
    MPI_Win_unlock(bench->target, transfer->window.handle);

    char name[LABEL_SIZE];
    size_t bytes = transfer->block * sizeof(double);
    snprintf(name, sizeof name, "%s %zu KiB", operation_names[transfer->operation], bytes / 1024);
    bench_record(bench, name, "GB/s", BURST * (double)bytes / measure_median(samples, count) / 1e9);
    return count + 1;
}

/* Cell i of the source holds i + 1 and the destination starts at 0, so it ends as a multiple. */
static void fill(double *cells, int count, int multiple)
{
    for (int i = 0; i < count; i++)
        cells[i] = (i + 1.0) * multiple;
}

static bool holds(const double *cells, int count, int multiple)
{
    for (int i = 0; i < count; i++)
        if (cells[i] != (i + 1.0) * multiple)
            return false;
    return true;
}

static void run_transfer(struct bench *bench, const struct transfer *transfer)
{
    const struct window *window = &transfer->window;
    int cells = BURST * transfer->block, bursts = 0;
    bool reading = transfer->operation == GET;

    fill(transfer->buffer, cells, reading ? 0 : 1);
    window_lock_own(window);
    fill(window->cells, cells, reading ? 1 : 0);
    window_unlock_own(window);
    MPI_Barrier(MPI_COMM_WORLD);

    if (bench->rank == ORIGIN) {
        bursts = time_bursts(bench, transfer);
        bench->correct &= holds(transfer->buffer, cells, 1);
    }
    MPI_Bcast(&bursts, 1, MPI_INT, ORIGIN, MPI_COMM_WORLD);
    if (bench->rank == bench->target) {
        window_lock_own(window);
        bench->correct &=
            holds(window->cells, cells, transfer->operation == ACCUMULATE ? bursts : 1);
        window_unlock_own(window);
    }
}

void bench_bandwidth(struct bench *bench)
{
    for (size_t i = 0; i < sizeof block_sizes_kib / sizeof *block_sizes_kib; i++) {
        int block = block_sizes_kib[i] * 1024 / (int)sizeof(double);
        size_t cells = (size_t)BURST * block;
        struct transfer transfer = {
            .window = window_make(bench->options->flavour, cells),
            .buffer = measure_allocate(cells * sizeof(double)),
            .block = block,
        };
        for (transfer.operation = 0; transfer.operation < OPERATION_COUNT; transfer.operation++)
            run_transfer(bench, &transfer);
        free(transfer.buffer);
        window_free(&transfer.window);
    }
}

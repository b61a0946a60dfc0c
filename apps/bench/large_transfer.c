/* Puts and gets of 1 MiB beside the two things that bound them: a message, and a local copy. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum method { PUT, GET, SEND, MEMCPY, METHOD_COUNT };
static const char *const method_names[METHOD_COUNT] = {"put", "get", "send", "memcpy"};
static const int burst_lengths[] = {1, 8};

enum { BLOCK_BYTES = 1 << 20, BLOCK = BLOCK_BYTES / sizeof(double) };

/* Each method has a destination of its own. The window holds the puts', then the gets' source. */
struct transfer {
    const struct bench *bench;
    struct window window;
    double *source, *fetched, *delivered;
    int cells;
};

static void move_block(const struct transfer *transfer, enum method method, int at)
{
    MPI_Win window = transfer->window.handle;
    int target = transfer->bench->target;
    if (method == PUT)
        MPI_Put(transfer->source + at, BLOCK, MPI_DOUBLE, target, at, BLOCK, MPI_DOUBLE, window);
    else if (method == GET)
        MPI_Get(transfer->fetched + at, BLOCK, MPI_DOUBLE, target, transfer->cells + at, BLOCK,
                MPI_DOUBLE, window);
    else if (method == SEND)
        MPI_Send(transfer->source + at, BLOCK, MPI_DOUBLE, target, 0, MPI_COMM_WORLD);
    else
        memcpy(transfer->delivered + at, transfer->source + at, BLOCK_BYTES);
}

/* Ends when the origin knows that the data has arrived: by a flush, or by an empty answer. */
static void burst(void *context, int method)
{
    const struct transfer *transfer = context;
    const struct bench *bench = transfer->bench;
    if (bench->rank == ORIGIN) {
        for (int at = 0; at < transfer->cells; at += BLOCK)
            move_block(transfer, method, at);
        if (method == PUT || method == GET)
            MPI_Win_flush(bench->target, transfer->window.handle);
        else if (method == SEND)
            MPI_Recv(NULL, 0, MPI_BYTE, bench->target, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (bench->rank == bench->target && method == SEND) {
        for (int at = 0; at < transfer->cells; at += BLOCK)
            MPI_Recv(transfer->delivered + at, BLOCK, MPI_DOUBLE, ORIGIN, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, ORIGIN, 0, MPI_COMM_WORLD);
    }
}

static void prepare(const struct transfer *transfer)
{
    window_lock_own(&transfer->window);
    for (int i = 0; i < transfer->cells; i++) {
        transfer->window.cells[i] = 0;
        transfer->source[i] = transfer->window.cells[transfer->cells + i] = i + 1;
    }
    window_unlock_own(&transfer->window);
    MPI_Barrier(MPI_COMM_WORLD);
}

static bool has_arrived(const struct transfer *transfer)
{
    const struct bench *bench = transfer->bench;
    if (bench->rank != ORIGIN && bench->rank != bench->target)
        return true;
    size_t bytes = transfer->cells * sizeof(double);
    const double *by_rma = bench->rank == ORIGIN ? transfer->fetched : transfer->window.cells;
    window_lock_own(&transfer->window);
    bool right = memcmp(by_rma, transfer->source, bytes) == 0 &&
                 memcmp(transfer->delivered, transfer->source, bytes) == 0;
    window_unlock_own(&transfer->window);
    return right;
}

static void run_bursts(struct bench *bench, int blocks)
{
    size_t bytes = (size_t)blocks * BLOCK_BYTES;
    struct transfer transfer = {
        .bench = bench,
        .window = window_make(bench->options->flavour, 2 * bytes / sizeof(double)),
        .source = measure_allocate(bytes),
        .fetched = measure_allocate(bytes),
        .delivered = measure_allocate(bytes),
        .cells = blocks * BLOCK,
    };
    prepare(&transfer);

    double seconds[METHOD_COUNT];
    MPI_Win_lock_all(MPI_MODE_NOCHECK, transfer.window.handle);
    measure_in_turn(burst, &transfer, METHOD_COUNT, bench_seconds(bench, SAMPLE_MS), seconds);
    MPI_Win_unlock_all(transfer.window.handle);
    MPI_Barrier(MPI_COMM_WORLD);
    bench->correct &= has_arrived(&transfer);

    for (int method = 0; method < METHOD_COUNT; method++) {
        char name[LABEL_SIZE];
        snprintf(name, sizeof name, "%s, %d x 1 MiB", method_names[method], blocks);
        bench_record(bench, name, "GB/s", (double)bytes / seconds[method] / 1e9);
    }
    free(transfer.delivered);
    free(transfer.fetched);
    free(transfer.source);
    window_free(&transfer.window);
}

void bench_large_transfer(struct bench *bench)
{
    for (size_t i = 0; i < sizeof burst_lengths / sizeof *burst_lengths; i++)
        run_bursts(bench, burst_lengths[i]);
}

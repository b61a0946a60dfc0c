/* The time from issuing one small operation to its completion, against an idle or a busy target. */
#include <stdio.h>
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum operation { PUT, GET, ACCUMULATE, FETCH_AND_OP, STRIDED_GET, LOCKED_GET, OPERATION_COUNT };
static const char *const operation_names[OPERATION_COUNT] = {
    "put", "get", "accumulate", "fetch-and-op", "strided get", "lock-get-unlock",
};

/* The window is a square matrix whose cell i starts as i. Writes go to cell 0, and after n of any
 * kind it holds n. */
enum { SIDE = 32, CELLS = SIDE * SIDE, MAX_SAMPLES = 100000 };

struct probe {
    struct window window;
    MPI_Datatype column;
    int target;
    double *samples;
};

/* Does the operation for the time number `index`. Returns whether what it read was right. */
static bool operate(const struct probe *probe, enum operation operation, int index)
{
    MPI_Win window = probe->window.handle;
    int target = probe->target, cell = index % SIDE;
    double one = 1, next = index + 1, read[SIDE];
    read[0] = read[SIDE - 1] = -1;

    switch (operation) {
    case PUT:
        MPI_Put(&next, 1, MPI_DOUBLE, target, 0, 1, MPI_DOUBLE, window);
        MPI_Win_flush(target, window);
        return true;
    case GET:
        MPI_Get(read, 1, MPI_DOUBLE, target, cell, 1, MPI_DOUBLE, window);
        MPI_Win_flush(target, window);
        return read[0] == cell;
    case ACCUMULATE:
        MPI_Accumulate(&one, 1, MPI_DOUBLE, target, 0, 1, MPI_DOUBLE, MPI_SUM, window);
        MPI_Win_flush(target, window);
        return true;
    case FETCH_AND_OP:
        MPI_Fetch_and_op(&one, read, MPI_DOUBLE, target, 0, MPI_SUM, window);
        MPI_Win_flush(target, window);
        return read[0] == index;
    case STRIDED_GET:
        MPI_Get(read, SIDE, MPI_DOUBLE, target, cell, 1, probe->column, window);
        MPI_Win_flush(target, window);
        return read[0] == cell && read[SIDE - 1] == cell + CELLS - SIDE;
    default:
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
        MPI_Get(read, 1, MPI_DOUBLE, target, cell, 1, MPI_DOUBLE, window);
        MPI_Win_unlock(target, window);
        return read[0] == cell;
    }
}

/* Repeats the operation, at least once, and returns the number of samples. */
static int take_samples(struct bench *bench, struct probe *probe, enum operation operation,
                        double seconds)
{
    int count = 0;
    double start = measure_now(), deadline = start + seconds;
    do {
        bench->correct &= operate(probe, operation, count);
        double end = measure_now();
        probe->samples[count++] = end - start;
        start = end;
    } while (start < deadline && count < MAX_SAMPLES);
    return count;
}

static void reset_cells(const struct window *window)
{
    window_lock_own(window);
    for (int i = 0; i < CELLS; i++)
        window->cells[i] = i;
    window_unlock_own(window);
    MPI_Barrier(MPI_COMM_WORLD);
}

static bool cells_are_right(const struct window *window, int writes)
{
    window_lock_own(window);
    bool right = window->cells[0] == writes;
    for (int i = 1; i < CELLS; i++)
        right &= window->cells[i] == i;
    window_unlock_own(window);
    return right;
}

/* Collective. Returns the number of samples that the origin took. */
static int run_operation(struct bench *bench, struct probe *probe, enum operation operation,
                         bool busy)
{
    reset_cells(&probe->window);
    bool in_epoch = bench->rank == ORIGIN && operation != LOCKED_GET;
    if (in_epoch) {
        MPI_Win_lock_all(0, probe->window.handle);
        /* The connection is paid for before the clock starts. */
        bench->correct &= operate(probe, GET, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);

    int count = 0;
    double busy_seconds = bench_seconds(bench, BUSY_MS);
    if (bench->rank == ORIGIN && busy) {
        /* Start after the target has left the barrier, and stop before it is back. */
        measure_spin(busy_seconds / 10);
        count = take_samples(bench, probe, operation, busy_seconds / 2);
    } else if (bench->rank == ORIGIN) {
        count = take_samples(bench, probe, operation, bench_seconds(bench, SAMPLE_MS));
    } else if (bench->rank == bench->target && busy) {
        measure_spin(busy_seconds);
    }
    if (in_epoch)
        MPI_Win_unlock_all(probe->window.handle);

    MPI_Bcast(&count, 1, MPI_INT, ORIGIN, MPI_COMM_WORLD);
    bool writes = operation == PUT || operation == ACCUMULATE || operation == FETCH_AND_OP;
    if (bench->rank == bench->target)
        bench->correct &= cells_are_right(&probe->window, writes ? count : 0);
    return count;
}

static void record(struct bench *bench, enum operation operation, const char *suffix,
                   double seconds)
{
    char name[LABEL_SIZE];
    snprintf(name, sizeof name, "%s%s", operation_names[operation], suffix);
    bench_record(bench, name, "us", 1e6 * seconds);
}

static void run_operations(struct bench *bench, bool busy)
{
    struct probe probe = {
        .window = window_make(bench->options->flavour, CELLS),
        .target = bench->target,
        .samples = measure_allocate(MAX_SAMPLES * sizeof(double)),
    };
    MPI_Type_vector(SIDE, 1, SIDE, MPI_DOUBLE, &probe.column);
    MPI_Type_commit(&probe.column);

    for (enum operation operation = 0; operation < OPERATION_COUNT; operation++) {
        int count = run_operation(bench, &probe, operation, busy);
        if (bench->rank != ORIGIN)
            continue;
        record(bench, operation, busy ? ", median" : "", measure_median(probe.samples, count));
        if (busy)
            record(bench, operation, ", worst", probe.samples[count - 1]);
    }

    MPI_Type_free(&probe.column);
    free(probe.samples);
    window_free(&probe.window);
}

void bench_latency(struct bench *bench)
{
    run_operations(bench, false);
}

void bench_busy_target(struct bench *bench)
{
    run_operations(bench, true);
}

/* The whole life of a small window, which Global Arrays goes through for every array. */
#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum { WINDOW_BYTES = 64 * 1024 };

/* Each rank writes a cell of the next rank's window and reads it back. */
static void use_one_window(void *context, long index)
{
    struct bench *bench = context;
    struct window window = window_make(bench->options->flavour, WINDOW_BYTES / sizeof(double));
    int next = (bench->rank + 1) % bench->size;
    double written = (double)index + 1, read = 0;

    MPI_Win_lock_all(MPI_MODE_NOCHECK, window.handle);
    MPI_Put(&written, 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, window.handle);
    MPI_Win_flush(next, window.handle);
    MPI_Get(&read, 1, MPI_DOUBLE, next, 0, 1, MPI_DOUBLE, window.handle);
    MPI_Win_unlock_all(window.handle);
    bench->correct &= read == written;
    window_free(&window);
}

void bench_window_cost(struct bench *bench)
{
    double seconds = measure_collective(use_one_window, bench, bench_seconds(bench, SAMPLE_MS));
    bench_record(bench, "64 KiB a rank", "us", 1e6 * seconds);
}

/* The first half of the ranks all accumulate into the last, which is more than one ghost can
 * serve. */
#include <stdlib.h>

#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum { BLOCK = (64 << 10) / sizeof(double), BLOCKS_PER_STEP = 32 };

struct crowd {
    const struct bench *bench;
    struct window window;
    double *ones;
    int origins;
    long blocks;
};

static void step(void *context, long index)
{
    (void)index;
    struct crowd *crowd = context;
    const struct bench *bench = crowd->bench;
    for (int i = 0; i < BLOCKS_PER_STEP && bench->rank < crowd->origins; i++) {
        MPI_Accumulate(crowd->ones, BLOCK, MPI_DOUBLE, bench->target, (MPI_Aint)bench->rank * BLOCK,
                       BLOCK, MPI_DOUBLE, MPI_SUM, crowd->window.handle);
        MPI_Win_flush(bench->target, crowd->window.handle);
    }
    crowd->blocks += BLOCKS_PER_STEP;
    MPI_Barrier(MPI_COMM_WORLD);
}

void bench_hot_target(struct bench *bench)
{
    int origins = bench->size / 2, cells = origins * BLOCK;
    struct crowd crowd = {bench, window_make(bench->options->flavour, cells),
                          measure_allocate(BLOCK * sizeof(double)), origins, 0};
    for (int i = 0; i < BLOCK; i++)
        crowd.ones[i] = 1;
    window_clear(&crowd.window, cells);

    MPI_Win_lock_all(MPI_MODE_NOCHECK, crowd.window.handle);
    double seconds = measure_collective(step, &crowd, bench_seconds(bench, SAMPLE_MS));
    MPI_Win_unlock_all(crowd.window.handle);
    MPI_Barrier(MPI_COMM_WORLD);

    window_lock_own(&crowd.window);
    for (int i = 0; i < cells && bench->rank == bench->target; i++)
        bench->correct &= crowd.window.cells[i] == (double)crowd.blocks;
    window_unlock_own(&crowd.window);
    double bytes = (double)cells * BLOCKS_PER_STEP * sizeof(double);
    bench_record(bench, "accumulate, 64 KiB", "GB/s", bytes / seconds / 1e9);
    free(crowd.ones);
    window_free(&crowd.window);
}

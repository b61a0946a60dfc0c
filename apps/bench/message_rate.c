/* The rate of 8-byte accumulates, issued 10,000 at a time and then flushed. */
#include "benchmarks.h"
#include "measure.h"
#include "window.h"

enum aim { SEPARATE_CELLS, ONE_CELL, AIM_COUNT };
static const char *const aim_names[AIM_COUNT] = {"accumulate, 10000 cells", "accumulate, one cell"};

/* The one cell follows the separate ones. */
enum { BURST = 10000, CELLS = BURST + 1 };

struct stream {
    const struct bench *bench;
    struct window window;
    long bursts[AIM_COUNT];
};

static void burst(void *context, int aim)
{
    static const double one = 1;
    struct stream *stream = context;
    int target = stream->bench->target;
    stream->bursts[aim]++;
    if (stream->bench->rank != ORIGIN)
        return;
    for (int i = 0; i < BURST; i++)
        MPI_Accumulate(&one, 1, MPI_DOUBLE, target, aim == ONE_CELL ? BURST : i, 1, MPI_DOUBLE,
                       MPI_SUM, stream->window.handle);
    MPI_Win_flush(target, stream->window.handle);
}

static bool cells_are_right(const struct stream *stream)
{
    const double *cells = stream->window.cells;
    window_lock_own(&stream->window);
    bool right = cells[BURST] == (double)stream->bursts[ONE_CELL] * BURST;
    for (int i = 0; i < BURST; i++)
        right &= cells[i] == (double)stream->bursts[SEPARATE_CELLS];
    window_unlock_own(&stream->window);
    return right;
}

void bench_message_rate(struct bench *bench)
{
    struct stream stream = {.bench = bench, .window = window_make(bench->options->flavour, CELLS)};
    window_clear(&stream.window, CELLS);

    double seconds[AIM_COUNT];
    MPI_Win_lock_all(MPI_MODE_NOCHECK, stream.window.handle);
    measure_in_turn(burst, &stream, AIM_COUNT, bench_seconds(bench, SAMPLE_MS), seconds);
    MPI_Win_unlock_all(stream.window.handle);
    MPI_Barrier(MPI_COMM_WORLD);

    if (bench->rank == bench->target)
        bench->correct &= cells_are_right(&stream);
    for (int aim = 0; aim < AIM_COUNT; aim++)
        bench_record(bench, aim_names[aim], "M/s", BURST / seconds[aim] / 1e6);
    window_free(&stream.window);
}

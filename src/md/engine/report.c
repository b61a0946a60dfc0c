#include "md/engine/report.h"

#include "md/base/collective.h"
#include "md/base/say.h"
#include "md/engine/engine.h"
#include "md/gpu/gpu.h"
#include "md/pme/pme.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

void report_layout(const struct engine *engine)
{
    const struct grid *grid = &engine->layout.grid;
    say_info("PATCH GRID IS %d BY %d BY %d, ON %d RANKS OF %d THREADS", grid->size[0],
             grid->size[1], grid->size[2], engine->ranks, engine->threads);
    say_info("NONBONDED FORCES BY %s",
             engine->gpu ? gpu_description(engine->gpu) : nonbonded_kernel_name(engine->nonbonded));
    say_info("EXCHANGE BY %s", exchange_backend_name());
    if (engine->mesh_on_gpu) {
        say_info("PME ON THE GPU");
    } else if (engine->pme) {
        int rows, columns;
        pme_layout(engine->pme, &rows, &columns);
        say_info("PME TRANSFORMS ON %d BY %d RANKS", rows, columns);
    }
    say_info("%" PRId64 " DEGREES OF FREEDOM", engine->degrees_of_freedom);
}

struct stopwatch report_start(void)
{
    struct stopwatch now = {.wall = timer_now()};
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        now.phases[phase] = timer_total(phase);
    return now;
}

void report_stop(struct engine *engine, const struct stopwatch *start, int64_t steps)
{
    if (steps == 0)
        return;
    engine->timed_steps += steps;
    engine->wall += timer_now() - start->wall;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        engine->phase_seconds[phase] += timer_total(phase) - start->phases[phase];
}

enum { ROW_OTHER = PHASE_COUNT, ROW_STEP, ROW_EXPOSED, ROW_MEMORY, ROW_COUNT };

static void fill_rows(const struct engine *engine, double rows[ROW_COUNT])
{
    double per_step = 1000 / (double)engine->timed_steps;
    rows[ROW_OTHER] = rows[ROW_STEP] = engine->wall * per_step;
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        rows[phase] = engine->phase_seconds[phase] * per_step;
        rows[ROW_OTHER] -= rows[phase];
    }
    rows[ROW_EXPOSED] = rows[PHASE_SEND] + rows[PHASE_WAIT] + rows[PHASE_COLLECTIVE];
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    rows[ROW_MEMORY] = (double)usage.ru_maxrss / 1024;
}

/* Collective. Over the program's life, and summed over the ranks that have a GPU. */
static void report_gpus(const struct engine *engine)
{
    struct gpu_counts own = engine->gpu ? gpu_counts(engine->gpu) : (struct gpu_counts){0};
    double steps = fmax((double)own.steps, 1), plain = fmax((double)(own.steps - own.searches), 1);
    double means[] = {(double)own.pairs / steps, (double)own.bytes_up / plain,
                      (double)own.bytes_down / plain};
    int64_t most[] = {own.searches, own.steps};
    collective_reduce(means, 3, MPI_DOUBLE, MPI_SUM, engine->comm);
    collective_reduce(most, 2, MPI_INT64_T, MPI_MAX, engine->comm);
    if (most[1] == 0)
        return;
    say_info("GPU SEARCHED IN %" PRId64 " OF %" PRId64 " STEPS, AND EVALUATED %.0f PAIRS PER STEP",
             most[0], most[1], means[0]);
    say_info("GPU TOOK %.0f BYTES AND GAVE %.0f IN A STEP WITHOUT A SEARCH", means[1], means[2]);
}

void engine_report(struct engine *engine)
{
    if (engine->timed_steps == 0)
        return;
    double sums[ROW_COUNT], peaks[ROW_COUNT];
    fill_rows(engine, sums);
    memcpy(peaks, sums, sizeof peaks);
    collective_reduce(sums, ROW_COUNT, MPI_DOUBLE, MPI_SUM, engine->comm);
    collective_reduce(peaks, ROW_COUNT, MPI_DOUBLE, MPI_MAX, engine->comm);

    static const char *const totals[] = {"other", "whole step", "exposed communication"};
    say_info("TIME PER PHASE, IN MS PER STEP, OVER %" PRId64 " STEPS", engine->timed_steps);
    say_info("  %-22s %10s %10s %7s", "phase", "mean rank", "worst rank", "share");
    for (int row = 0; row < ROW_MEMORY; row++)
        if (peaks[row] > 0 || row >= PHASE_COUNT)
            say_info("  %-22s %10.4f %10.4f %6.1f%%",
                     row < PHASE_COUNT ? timer_name(row) : totals[row - PHASE_COUNT],
                     sums[row] / engine->ranks, peaks[row], 100 * sums[row] / sums[ROW_STEP]);
    report_gpus(engine);
    const struct balancer *balancer = &engine->balancer;
    if (balancer->first_imbalance >= 0)
        say_info("LOAD IMBALANCE %.1f%% AT FIRST AND %.1f%% AT LAST, AFTER %d MOVES",
                 100 * balancer->first_imbalance, 100 * balancer->last_imbalance, balancer->moves);
    int64_t alternates = balancer->alternates;
    collective_reduce(&alternates, 1, MPI_INT64_T, MPI_SUM, engine->comm);
    if (alternates > 0)
        say_info("RANKS RAN %" PRId64 " COMPUTES FOR OTHERS OF THEIR NODE", alternates);
    say_info("PEAK MEMORY %.1f MIB ON ALL RANKS AND %.1f MIB ON THE LARGEST", sums[ROW_MEMORY],
             peaks[ROW_MEMORY]);
}

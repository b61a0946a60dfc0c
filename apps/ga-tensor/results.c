#include "results.h"

#include <cblas.h>
#include <inttypes.h>
#include <stdio.h>

#include "runtime.h"

enum { GET, COMPUTE, ACCUMULATE, COUNTER, OTHER, PARTS };
static const char *const part_names[PARTS] = {"get", "compute", "accumulate", "counter", "other"};

/* Times and tile rates are those of the mean rank. */
struct figures {
    double part[PARTS], permute;
    double task_ms, gflops, tile_gflops, dgemm_gflops, bare_gflops, efficiency;
    int64_t m, n, k;
};

/* A coarse clock can measure no time at all for a tiny problem. */
static double ratio(double amount, double seconds)
{
    return seconds > 0 ? amount / seconds : 0;
}

static struct figures derive(const struct plan *plan, const struct machine *machine,
                             const struct totals *totals)
{
    const double *seconds = totals->seconds;
    double compute = seconds[PHASE_PERMUTE] + seconds[PHASE_DGEMM], gflop = totals->flops / 1e9;
    double busy = seconds[PHASE_PERMUTE] + seconds[PHASE_DGEMM] * machine->threads;
    struct figures figures = {
        .part = {seconds[PHASE_GET], compute, seconds[PHASE_ACCUMULATE], seconds[PHASE_COUNTER]},
        .permute = seconds[PHASE_PERMUTE] / machine->ranks,
        .task_ms = 1e3 * compute / totals->tasks,
        .gflops = ratio(gflop, totals->wall),
        .tile_gflops = ratio(gflop, compute),
        .dgemm_gflops = ratio(gflop, seconds[PHASE_DGEMM]),
        .bare_gflops = ratio(totals->bare_flops / 1e9, totals->bare_seconds),
        .efficiency = ratio(busy, totals->wall * machine->cores),
        .m = box_volume(&plan->tiling.largest, &plan->rows),
        .n = box_volume(&plan->tiling.largest, &plan->columns),
        .k = box_volume(&plan->tiling.largest, &plan->inner),
    };
    figures.part[OTHER] = totals->wall;
    for (int i = 0; i < OTHER; i++) {
        figures.part[i] /= machine->ranks;
        figures.part[OTHER] -= figures.part[i];
    }
    return figures;
}

static const char *variant_name(const struct options *options)
{
    return options->prefetch ? "prefetch" : "blocking";
}

static void print_json(const struct options *options, const struct machine *machine,
                       const struct totals *totals, const struct figures *figures, bool correct)
{
    printf("{\"expression\": \"%s\", \"occupied\": %d, \"virtual\": %d, \"tile\": %d, "
           "\"variant\": \"%s\",\n",
           options->expression, options->occupied, options->virtual, options->tile,
           variant_name(options));
    printf(" \"wraith\": %s, \"ranks\": %d, \"threads\": %d, \"helpers\": %d, \"cores\": %d, "
           "\"blas_kernel\": \"%s\",\n",
           runtime_has_wraith() ? "true" : "false", machine->ranks, machine->threads,
           machine->helpers, machine->cores, openblas_get_corename());
    printf(" \"tasks\": %.0f, \"task_ms\": %.6g, \"flops\": %.0f, "
           "\"dgemm_shape\": [%" PRId64 ", %" PRId64 ", %" PRId64 "],\n",
           totals->tasks, figures->task_ms, totals->flops, figures->m, figures->n, figures->k);
    printf(" \"seconds\": {\"wall\": %.6g", totals->wall);
    for (int i = 0; i < PARTS; i++)
        printf(", \"%s\": %.6g", part_names[i], figures->part[i]);
    printf(", \"permute\": %.6g},\n", figures->permute);
    printf(" \"gflops\": %.6g, \"tile_gflops\": %.6g, \"dgemm_gflops\": %.6g, "
           "\"bare_gflops\": %.6g,\n",
           figures->gflops, figures->tile_gflops, figures->dgemm_gflops, figures->bare_gflops);
    const char *verdict = correct ? "true" : "false";
    printf(" \"efficiency\": %.6g, \"correct\": %s}\n", figures->efficiency,
           options->verify ? verdict : "null");
}

static void print_table(const struct options *options, const struct machine *machine,
                        const struct totals *totals, const struct figures *figures, bool correct)
{
    printf("contraction  %s, occupied %d, virtual %d, tile %d, %s\n", options->expression,
           options->occupied, options->virtual, options->tile, variant_name(options));
    printf("job          %s Wraith: ranks %d, helpers %d, cores %d\n",
           runtime_has_wraith() ? "with" : "without", machine->ranks, machine->helpers,
           machine->cores);
    printf("tasks        %.0f of %.3g ms, dgemm up to %" PRId64 " x %" PRId64 " x %" PRId64 "\n\n",
           totals->tasks, figures->task_ms, figures->m, figures->n, figures->k);
    for (int i = 0; i < PARTS; i++)
        printf("%-11s%9.3f s %5.1f%%\n", part_names[i], figures->part[i],
               100 * ratio(figures->part[i], totals->wall));
    printf("%-11s%9.3f s\n\n", "wall", totals->wall);
    printf("rate         %.1f GFLOP/s\n", figures->gflops);
    printf("tiles        %.1f GFLOP/s a rank, %.0f%% of a bare dgemm's %.1f (OpenBLAS for %s)\n",
           figures->tile_gflops, 100 * ratio(figures->tile_gflops, figures->bare_gflops),
           figures->bare_gflops, openblas_get_corename());
    printf("efficiency   E = %.3f\n", figures->efficiency);
    if (options->verify)
        printf("result       %s\n", correct ? "correct" : "WRONG");
}

void results_print(const struct options *options, const struct plan *plan,
                   const struct machine *machine, const struct totals *totals, bool correct)
{
    struct figures figures = derive(plan, machine, totals);
    (options->json ? print_json : print_table)(options, machine, totals, &figures, correct);
}

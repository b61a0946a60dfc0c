#include "md/balance/balance.h"

#include "md/balance/refine.h"
#include "md/base/collective.h"
#include "md/base/memory.h"
#include "md/gpu/gpu.h"

#include <stdlib.h>
#include <string.h>

/* Periods, in migrations. Each is twice the one before. */
enum { SHORTEST_PERIOD = 2, LONGEST_PERIOD = 32 };

/* A new plan must promise to take this much off the busiest rank, as a part of the mean, and more
 * after a short period, in which a passing disturbance looks like imbalance. */
#define WORTHWHILE_GAIN 0.015
#define NOISE_OF_ONE_CYCLE 0.2

static double spent(const struct engine *engine, enum phase phase)
{
    return timer_total(phase) - engine->balancer.seconds_before[phase];
}

/* Waiting for one's own GPU is work too: the rank could not have gone faster. */
static double busy_seconds(const struct engine *engine)
{
    static const enum phase work[] = {PHASE_NONBONDED,  PHASE_BONDED,     PHASE_PME_SPREAD,
                                      PHASE_PME_FFT,    PHASE_PME_GATHER, PHASE_INTEGRATE,
                                      PHASE_GPU_LAUNCH, PHASE_GPU_WAIT,   PHASE_SCRIPTS};
    double seconds = 0;
    for (size_t i = 0; i < sizeof work / sizeof *work; i++)
        seconds += spent(engine, work[i]);
    return seconds;
}

/* A GPU that its rank waits for has been running since the launch, and so for all but the
 * integration. Its computes share that time by their pairs. */
static void time_gpu_computes(const struct engine *engine, double busy, double times[])
{
    const struct plan *plan = &engine->plan;
    double pairs = 1, seconds = busy - spent(engine, PHASE_INTEGRATE);
    for (int i = 0; i < plan->compute_count; i++)
        pairs += (double)gpu_compute_pairs(engine->gpu, i);
    for (int i = 0; i < plan->compute_count; i++)
        times[plan->computes[i].number] =
            seconds * (double)gpu_compute_pairs(engine->gpu, i) / pairs;
}

void balance_restart(struct engine *engine)
{
    engine->balancer.period = SHORTEST_PERIOD;
}

void balance_begin_measuring(struct engine *engine)
{
    engine->balancer.migrations_left = engine->balancer.period;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        engine->balancer.seconds_before[phase] = timer_total(phase);
    for (int i = 0; i < engine->plan.compute_count; i++)
        engine->plan.computes[i].seconds = 0;
}

/* The computes' costs, then three times for each rank: its background, which is all its other work;
 * its whole work; and what would be left of that without computes. The first and the last differ
 * with a GPU, since work that it hides behind the CPU's costs nothing. */
static double *gather_times(const struct engine *engine, int computes)
{
    int count = computes + 3 * engine->ranks;
    double *times = allocate(count, sizeof *times), *own = times + computes + engine->rank;
    double busy = busy_seconds(engine), background = busy;
    if (engine->gpu)
        time_gpu_computes(engine, busy, times);
    for (int i = 0; i < engine->plan.compute_count; i++) {
        const struct compute *compute = &engine->plan.computes[i];
        times[compute->number] += compute->seconds / engine->threads;
        background -= times[compute->number];
    }
    own[0] = background;
    own[engine->ranks] = busy;
    own[(size_t)2 * engine->ranks] =
        engine->gpu ? busy - spent(engine, PHASE_GPU_WAIT) : background;
    /* No sum has more than two terms, so all ranks get the same bits. */
    collective_reduce(times, count, MPI_DOUBLE, MPI_SUM, engine->comm);
    return times;
}

/* For each compute, the rank that may stand in for its owner, or -1. */
static int *gather_alternates(const struct engine *engine, int computes)
{
    const int *peers;
    claims_peers(engine->claims, &peers);
    int *alternates = allocate(computes, sizeof *alternates);
    for (int number = 0; number < computes; number++)
        alternates[number] = -1;
    for (int i = 0; i < engine->plan.compute_count; i++) {
        const struct compute *compute = &engine->plan.computes[i];
        if (compute->owned && compute->peer >= 0)
            alternates[compute->number] = peers[compute->peer];
    }
    collective_reduce(alternates, computes, MPI_INT, MPI_MAX, engine->comm);
    return alternates;
}

/* No move takes the imbalance below that of the rank with the most work that must stay. */
static double least_imbalance(int ranks, const double busy[], const double staying[])
{
    double total = 0, most = 0;
    for (int rank = 0; rank < ranks; rank++) {
        total += busy[rank];
        most = fmax(most, staying[rank]);
    }
    return fmax(most * ranks / total - 1, 0);
}

/* Collective. Returns whether it moved any. */
static bool move_computes(struct engine *engine, const struct workload *workload, double least)
{
    struct balancer *balancer = &engine->balancer;
    double worthwhile = fmax(WORTHWHILE_GAIN, NOISE_OF_ONE_CYCLE / balancer->period);
    if (!engine->fixed.balance || balancer->last_imbalance - least <= worthwhile)
        return false;
    int computes = engine->layout.grid.count * GRID_PAIRS;
    int *alternates = gather_alternates(engine, computes);
    int *owners = allocate(computes, sizeof *owners);
    memcpy(owners, engine->layout.owners, computes * sizeof *owners);
    struct refined refined = refine_around_pools(workload, alternates, owners);
    bool changed = refined.moves > 0 && balancer->last_imbalance - refined.imbalance > worthwhile;
    if (changed) {
        memcpy(engine->layout.owners, owners, computes * sizeof *owners);
        balancer->moves += refined.moves;
    }
    free(owners);
    free(alternates);
    return changed;
}

bool balance_if_due(struct engine *engine)
{
    struct balancer *balancer = &engine->balancer;
    const struct layout *layout = &engine->layout;
    if (engine->ranks == 1 || --balancer->migrations_left > 0)
        return false;
    timer_begin(PHASE_BALANCE);
    int computes = layout->grid.count * GRID_PAIRS;
    double *times = gather_times(engine, computes);
    const double *busy = times + computes + engine->ranks;
    /* What the pools have evened out already is no reason for a new plan. */
    balancer->last_imbalance = refine_excess(engine->ranks, busy);
    if (balancer->first_imbalance < 0)
        balancer->first_imbalance = balancer->last_imbalance;
    struct workload workload = {&layout->grid, engine->ranks, layout->homes, times,
                                times + computes};
    bool changed = move_computes(engine, &workload,
                                 least_imbalance(engine->ranks, busy, busy + engine->ranks));
    if (balancer->period < LONGEST_PERIOD)
        balancer->period *= 2;
    balance_begin_measuring(engine);
    free(times);
    timer_end();
    return changed;
}

#include "md/balance/balance.h"

#include "md/balance/refine.h"
#include "md/base/collective.h"
#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>

/* Periods, in migrations. Each is twice the one before. */
enum { SHORTEST_PERIOD = 2, LONGEST_PERIOD = 32 };

/* A new plan must promise to take this much off the busiest rank, as a part of the mean, and more
 * after a short period, in which a passing disturbance looks like imbalance. */
#define WORTHWHILE_GAIN 0.015
#define NOISE_OF_ONE_CYCLE 0.2

/* Waiting for one's own GPU is work too: the rank could not have gone faster. */
static double busy_seconds(void)
{
    static const enum phase work[] = {PHASE_NONBONDED,  PHASE_BONDED,     PHASE_PME_SPREAD,
                                      PHASE_PME_FFT,    PHASE_PME_GATHER, PHASE_INTEGRATE,
                                      PHASE_GPU_LAUNCH, PHASE_GPU_WAIT};
    double seconds = 0;
    for (size_t i = 0; i < sizeof work / sizeof *work; i++)
        seconds += timer_total(work[i]);
    return seconds;
}

void balance_restart(struct engine *engine)
{
    engine->balancer.period = SHORTEST_PERIOD;
}

void balance_begin_measuring(struct engine *engine)
{
    engine->balancer.migrations_left = engine->balancer.period;
    engine->balancer.seconds_before = busy_seconds();
    for (int i = 0; i < engine->plan.compute_count; i++)
        engine->plan.computes[i].seconds = 0;
}

/* The computes' costs, then each rank's background, which is all its other work, then its whole
 * work. */
static double *gather_times(const struct engine *engine, int computes)
{
    int count = computes + 2 * engine->ranks;
    double *times = allocate(count, sizeof *times);
    double busy = busy_seconds() - engine->balancer.seconds_before, background = busy;
    for (int i = 0; i < engine->plan.compute_count; i++) {
        const struct compute *compute = &engine->plan.computes[i];
        times[compute->number] = compute->seconds / engine->threads;
        background -= times[compute->number];
    }
    times[computes + engine->rank] = background;
    times[computes + engine->ranks + engine->rank] = busy;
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

/* Collective. Returns whether it moved any. */
static bool move_computes(struct engine *engine, const struct workload *workload)
{
    struct balancer *balancer = &engine->balancer;
    double worthwhile = fmax(WORTHWHILE_GAIN, NOISE_OF_ONE_CYCLE / balancer->period);
    if (!engine->fixed.balance || balancer->last_imbalance <= worthwhile)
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
    /* What the pools have evened out already is no reason for a new plan. */
    balancer->last_imbalance = refine_excess(engine->ranks, times + computes + engine->ranks);
    if (balancer->first_imbalance < 0)
        balancer->first_imbalance = balancer->last_imbalance;
    bool changed =
        move_computes(engine, &(struct workload){&layout->grid, engine->ranks, layout->homes, times,
                                                 times + computes});
    if (balancer->period < LONGEST_PERIOD)
        balancer->period *= 2;
    balance_begin_measuring(engine);
    free(times);
    timer_end();
    return changed;
}

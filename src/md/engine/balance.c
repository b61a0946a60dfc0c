#include "balance.h"

#include "refine.h"

#include "md/base/collective.h"
#include "md/base/failure.h"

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

bool balance_if_due(struct engine *engine)
{
    struct balancer *balancer = &engine->balancer;
    struct layout *layout = &engine->layout;
    if (engine->ranks == 1 || --balancer->migrations_left > 0)
        return false;
    timer_begin(PHASE_BALANCE);
    int computes = layout->grid.count * GRID_PAIRS;
    double *times = gather_times(engine, computes);
    struct workload workload = {&layout->grid, engine->ranks, layout->homes, times,
                                times + computes};
    /* What the pools have evened out already is no reason for a new plan. */
    balancer->last_imbalance = refine_excess(engine->ranks, times + computes + engine->ranks);
    if (balancer->first_imbalance < 0)
        balancer->first_imbalance = balancer->last_imbalance;

    int *owners = allocate(computes, sizeof *owners);
    memcpy(owners, layout->owners, computes * sizeof *owners);
    int moves = engine->fixed.balance ? refine_owners(&workload, owners) : 0;
    double gain = balancer->last_imbalance - refine_imbalance(&workload, owners);
    bool changed = moves > 0 && gain > fmax(WORTHWHILE_GAIN, NOISE_OF_ONE_CYCLE / balancer->period);
    if (changed) {
        memcpy(layout->owners, owners, computes * sizeof *owners);
        balancer->moves += moves;
    }
    if (balancer->period < LONGEST_PERIOD)
        balancer->period *= 2;
    balance_begin_measuring(engine);
    free(owners);
    free(times);
    timer_end();
    return changed;
}

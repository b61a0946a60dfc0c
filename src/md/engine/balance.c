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

static double background_seconds(void)
{
    return timer_total(PHASE_BONDED) + timer_total(PHASE_PME_SPREAD) + timer_total(PHASE_PME_FFT) +
           timer_total(PHASE_PME_GATHER) + timer_total(PHASE_INTEGRATE) +
           timer_total(PHASE_NONBONDED);
}

void balance_restart(struct engine *engine)
{
    engine->balancer.period = SHORTEST_PERIOD;
}

void balance_begin_measuring(struct engine *engine)
{
    engine->balancer.migrations_left = engine->balancer.period;
    engine->balancer.seconds_before = background_seconds();
    for (int i = 0; i < engine->plan.compute_count; i++)
        engine->plan.computes[i].seconds = 0;
}

/* The computes' costs, then the ranks' background: all their work in steps but the computes. */
static double *gather_times(const struct engine *engine, int computes)
{
    double *times = allocate(computes + engine->ranks, sizeof *times);
    double background = background_seconds() - engine->balancer.seconds_before;
    for (int i = 0; i < engine->plan.compute_count; i++) {
        const struct compute *compute = &engine->plan.computes[i];
        times[compute->number] = compute->seconds / engine->threads;
        background -= times[compute->number];
    }
    times[computes + engine->rank] = background;
    /* Each sum has one term, so all ranks get the same bits. */
    collective_reduce(times, computes + engine->ranks, MPI_DOUBLE, MPI_SUM, engine->comm);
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
    balancer->last_imbalance = refine_imbalance(&workload, layout->owners);
    if (balancer->first_imbalance < 0)
        balancer->first_imbalance = balancer->last_imbalance;

    int *owners = allocate(computes, sizeof *owners);
    memcpy(owners, layout->owners, computes * sizeof *owners);
    int moves = engine->fixed.balance ? refine_owners(&workload, owners) : 0;
    double gain = balancer->last_imbalance - refine_imbalance(&workload, owners);
    bool changed = gain > fmax(WORTHWHILE_GAIN, NOISE_OF_ONE_CYCLE / balancer->period);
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

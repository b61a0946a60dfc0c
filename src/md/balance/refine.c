#include "md/balance/refine.h"

#include "md/base/memory.h"
#include "md/patch/proxy_map.h"

#include <stdlib.h>
#include <string.h>

/* A rank this near the mean neither gives nor takes. */
#define TOLERANCE 0.003

/* If the computes outside the pools leave more imbalance than this, those inside move too. */
#define ENOUGH 0.02

struct priced {
    double cost;
    int compute;
};

struct refinement {
    const struct workload *workload;
    double *loads, mean;
    struct proxy_map map;
};

static double *find_loads(const struct workload *workload, const int owners[], double *mean)
{
    double *loads = allocate(workload->ranks, sizeof *loads);
    for (int compute = 0; compute < workload->grid->count * GRID_PAIRS; compute++)
        loads[owners[compute]] += workload->costs[compute];
    *mean = 0;
    for (int rank = 0; rank < workload->ranks; rank++) {
        loads[rank] += workload->background[rank];
        *mean += loads[rank] / workload->ranks;
    }
    return loads;
}

double refine_excess(int ranks, const double loads[])
{
    double total = 0, greatest = 0;
    for (int rank = 0; rank < ranks; rank++) {
        total += loads[rank];
        greatest = fmax(greatest, loads[rank]);
    }
    return total > 0 ? fmax(0, greatest * ranks / total - 1) : 0;
}

double refine_imbalance(const struct workload *workload, const int owners[])
{
    double mean, *loads = find_loads(workload, owners, &mean);
    double excess = refine_excess(workload->ranks, loads);
    free(loads);
    return excess;
}

static int dearest_first(const void *left, const void *right)
{
    const struct priced *a = left, *b = right;
    return a->cost != b->cost ? (a->cost < b->cost) - (a->cost > b->cost) : a->compute - b->compute;
}

/* Gives the compute to the idlest rank that stays under `ceiling` with it, and needs at most
 * `new_proxies` for it. */
static bool hand_over(struct refinement *refinement, struct priced item, int new_proxies,
                      double ceiling, int owners[])
{
    double *loads = refinement->loads;
    struct grid_pair pair;
    grid_pair(refinement->workload->grid, item.compute, &pair);
    int taker = -1;
    for (int rank = 0; rank < refinement->workload->ranks; rank++)
        if (loads[rank] + item.cost < ceiling && (taker < 0 || loads[rank] < loads[taker]) &&
            proxy_map_missing(&refinement->map, rank, &pair) <= new_proxies)
            taker = rank;
    if (taker < 0)
        return false;
    loads[owners[item.compute]] -= item.cost;
    loads[taker] += item.cost;
    owners[item.compute] = taker;
    proxy_map_add(&refinement->map, taker, &pair);
    return true;
}

int refine_owners(const struct workload *workload, int owners[])
{
    struct refinement refinement = {.workload = workload};
    refinement.loads = find_loads(workload, owners, &refinement.mean);
    refinement.map = proxy_map_create(workload->grid, workload->ranks, workload->homes, owners);
    struct priced *items = allocate(workload->grid->count, GRID_PAIRS * sizeof *items);
    int count = 0, moves = 0;
    for (int compute = 0; compute < workload->grid->count * GRID_PAIRS; compute++)
        if (workload->costs[compute] > 0)
            items[count++] = (struct priced){workload->costs[compute], compute};
    qsort(items, count, sizeof *items, dearest_first);

    /* First come the moves that cost no proxy, then those that cost one or two. Where computes are
     * too coarse for that, the last rounds take any move that lowers the giver's peak. */
    double level = refinement.mean * (1 + TOLERANCE);
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < count; i++) {
            double load = refinement.loads[owners[items[i].compute]];
            if (load > level)
                moves += hand_over(&refinement, items[i], round < 2 ? round : 2,
                                   round < 3 ? level : load - TOLERANCE * refinement.mean, owners);
        }
    }
    free(items);
    proxy_map_destroy(&refinement.map);
    free(refinement.loads);
    return moves;
}

static struct refined refine(const struct workload *workload, int owners[])
{
    int moves = refine_owners(workload, owners);
    return (struct refined){moves, refine_imbalance(workload, owners)};
}

/* Half of each pooled compute becomes background on either of its ranks. */
static struct refined refine_unpooled(const struct workload *workload, const int alternates[],
                                      int owners[])
{
    int computes = workload->grid->count * GRID_PAIRS;
    double *costs = allocate(computes + workload->ranks, sizeof *costs);
    double *background = costs + computes;
    memcpy(background, workload->background, workload->ranks * sizeof *background);
    for (int compute = 0; compute < computes; compute++) {
        if (alternates[compute] < 0) {
            costs[compute] = workload->costs[compute];
        } else {
            background[owners[compute]] += workload->costs[compute] / 2;
            background[alternates[compute]] += workload->costs[compute] / 2;
        }
    }
    struct workload rest = {workload->grid, workload->ranks, workload->homes, costs, background};
    struct refined refined = refine(&rest, owners);
    free(costs);
    return refined;
}

struct refined refine_around_pools(const struct workload *workload, const int alternates[],
                                   int owners[])
{
    size_t bytes = (size_t)workload->grid->count * GRID_PAIRS * sizeof *owners;
    int *others = memcpy(allocate(bytes, 1), owners, bytes);
    struct refined best = refine_unpooled(workload, alternates, owners);
    if (best.imbalance > ENOUGH) {
        struct refined plain = refine(workload, others);
        if (plain.imbalance < best.imbalance) {
            best = plain;
            memcpy(owners, others, bytes);
        }
    }
    free(others);
    return best;
}

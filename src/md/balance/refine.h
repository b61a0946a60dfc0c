/* The balancer's choice: a pure function of the measured times, so every rank makes the same. */
#ifndef MD_BALANCE_REFINE_H
#define MD_BALANCE_REFINE_H

#include "md/patch/grid.h"

struct workload {
    const struct grid *grid;
    int ranks;
    const int *homes;         /* of each patch */
    const double *costs;      /* of each compute */
    const double *background; /* each rank's work that cannot move */
};

/* The greatest load over the mean, less 1. */
double refine_excess(int ranks, const double loads[]);

/* The same, if each compute ran on its owner. */
double refine_imbalance(const struct workload *workload, const int owners[]);

/* Moves computes off the ranks that have more than the mean, where it can to ranks that see their
 * patches already. Returns the number of moves. */
int refine_owners(const struct workload *workload, int owners[]);

struct refined {
    int moves;
    double imbalance; /* that is expected after them */
};

/* The same where computes are pooled: `alternates` has for each the other rank that may run it, or
 * -1. It aims to have each pool meet in its middle, which leaves the most room on either side. */
struct refined refine_around_pools(const struct workload *workload, const int alternates[],
                                   int owners[]);

#endif

/* The grid of patches: which patch holds a position, which pairs of patches interact, and which
 * rank is home to each. It is the same on every rank, and lies in fractions of the cell, so it
 * stretches with the piston. */
#ifndef MD_PATCH_GRID_H
#define MD_PATCH_GRID_H

#include "md/base/cell.h"

#include <stdint.h>

struct grid {
    int size[3], count;
    bool periodic;
    double lower[3], span[3]; /* the grid's corner and one patch's edges, as cell_fractions() */
};

/* What a grid is made for. */
struct grid_request {
    double reach;                 /* the least width of a patch */
    int atoms, workers;           /* workers are the threads of all ranks */
    double lowest[3], highest[3]; /* the atoms' fractions, if the system is not periodic */
};

struct grid grid_choose(const struct cell *cell, const struct grid_request *request);

/* The least width of a patch along the axes that have more than one; infinite if none has. */
double grid_narrowest(const struct grid *grid, const struct cell *cell);

void grid_place(const struct grid *grid, int patch, int place[3]);

/* The patch of a position's image in the cell. Without a cell, the outermost patches hold whatever
 * lies beyond them, and `*stray` is set for a position more than a patch's width outside. */
int grid_locate(const struct grid *grid, const struct cell *cell, struct vector position,
                bool *stray);

/* As cell_fractions(). */
struct vector grid_centre(const struct grid *grid, int patch);

/* The patch that lies `corner` (bits 0 to 2 for a step along each axis) above `patch`, or -1 past
 * the edge of a system that is not periodic. */
int grid_above(const struct grid *grid, int patch, int corner);

/* Each patch is the lowest corner of a block of 2 x 2 x 2, in which lie its pair with itself and 13
 * pairs of neighbours. Compute number GRID_PAIRS patch + k is the k-th of them. */
enum { GRID_PAIRS = 14 };

struct grid_pair {
    int a, b;           /* b is -1 for the pairs within a; it may be a in a narrow cell */
    struct vector step; /* from a's centre to that of b's image, as cell_fractions() */
};

/* Returns false for a compute past the edge of a system that is not periodic. */
bool grid_pair(const struct grid *grid, int compute, struct grid_pair *pair);

/* Gives each rank a compact set of patches with an equal share of the atoms. */
void grid_choose_homes(const struct grid *grid, const int64_t atoms[], int ranks, int homes[]);

#endif

/* The simulation cell: triclinic, and periodic along any of its three axes. */
#ifndef MD_CELL_H
#define MD_CELL_H

#include "md/base/vector.h"

#include <stdbool.h>
#include <stdint.h>

struct cell {
    struct vector basis[3]; /* an axis that is not periodic has a unit vector across the rest */
    struct vector reciprocal[3]; /* reciprocal[i] . basis[j] is 1 if i = j, and 0 otherwise */
    struct vector origin;        /* the cell's centre */
    bool periodic[3];
};

/* A whole number of cells along each axis. */
struct image {
    int32_t x, y, z;
};

/* An axis whose basis vector is zero is not periodic. Returns false, with `failure` set, if the
 * others are not finite or span no volume. */
bool cell_set(struct cell *cell, const struct vector basis[3], struct vector origin);

/* What cell_set was given: zero for an axis that is not periodic. */
struct vector cell_edge(const struct cell *cell, int axis);

/* 0 unless all three axes are periodic. */
double cell_volume(const struct cell *cell);

/* The distance between the two faces that `axis` crosses. */
double cell_width(const struct cell *cell, int axis);

/* Stretches x, y and z about the origin. */
void cell_stretch(struct cell *cell, struct vector factors);

/* The lattice vector that takes `centre` into a periodic cell, or to its image `nearest` the
 * origin. */
struct vector cell_wrapping_shift(const struct cell *cell, struct vector centre, bool nearest);

/* Coordinates along the basis, from -1/2 to 1/2 inside the cell. */
static inline struct vector cell_fractions(const struct cell *cell, struct vector position)
{
    struct vector r = vector_subtract(position, cell->origin);
    return (struct vector){vector_dot(cell->reciprocal[0], r), vector_dot(cell->reciprocal[1], r),
                           vector_dot(cell->reciprocal[2], r)};
}

/* The displacement that is so many of each basis vector. */
static inline struct vector cell_displacement(const struct cell *cell, struct vector fractions)
{
    struct vector sum = vector_scale(fractions.x, cell->basis[0]);
    sum = vector_add_scaled(sum, fractions.y, cell->basis[1]);
    return vector_add_scaled(sum, fractions.z, cell->basis[2]);
}

/* The image of a displacement that lies in the cell. It is the shortest image whenever that one is
 * shorter than half the cell's least width. */
static inline struct vector cell_nearest(const struct cell *cell, struct vector displacement)
{
    struct vector nearest = displacement;
    for (int axis = 0; axis < 3; axis++) {
        double cells = vector_dot(cell->reciprocal[axis], displacement);
        if (fabs(cells) > 0.5 && cell->periodic[axis])
            nearest = vector_add_scaled(nearest, -rint(cells), cell->basis[axis]);
    }
    return nearest;
}

#endif

/* The vectorised loops of PME. Complex numbers are pairs of floats. */
#ifndef MD_PME_KERNELS_H
#define MD_PME_KERNELS_H

#include "md/base/splines.h"
#include "md/pme/pme.h"

#include <stddef.h>
#include <stdint.h>

/* Atoms are located, and looked for by the threads that spread, this many at a time. */
#define PME_CHUNK 96

/* A rank's atoms, and the brick that they are spread on and gathered from. */
struct spreader {
    int order, grid[3];
    int span[3];              /* how many points can be an atom's lowest */
    int row_step, plane_step; /* the floats between neighbours along y and x */
    float *brick;

    /* At an atom's point i along an axis, its B-spline is the sum of splines[n][i] w^n, where w is
     * its fraction of the way from one grid point to the next. `slopes` gives the derivative
     * likewise. */
    float splines[PME_MAX_ORDER][PME_MAX_ORDER], slopes[PME_MAX_ORDER][PME_MAX_ORDER];

    /* reciprocal[i] . position + start[i] is the way along the brick, in cells. */
    struct vector reciprocal[3];
    double start[3];

    int count;
    struct pme_atom {
        _Alignas(16) float fraction[3];
        float charge;
    } * pme_atoms;
    int32_t *corners; /* each atom's lowest point in the brick */
    struct reach {
        int32_t lowest, highest;
    } * reaches; /* of each chunk's corners */
};

struct spread_kernels {
    /* Fills one chunk. Returns -1, or an atom outside the brick, which gets no charge. */
    int (*locate)(struct spreader *spreader, int chunk, const struct vector *positions,
                  const double *charges);
    /* Sets the planes from `first` to before `end`, and touches no other. */
    void (*spread)(const struct spreader *spreader, int first, int end);
    void (*gather)(const struct spreader *spreader, int first, int count, double weight,
                   struct vector *forces);
};

/* Waves with pi^2 m^2 / beta^2 beyond this are left out. Their factor exp(-17) is less than single
 * precision resolves, and together they hold erfc(sqrt(17)) = 6e-9 of the self energy. */
#define PME_FADED 17.0F

/* The factor from the charges' transform to the potential's at the wave vector m (Essmann et al.):
 *
 *     G(m) = Coulomb's constant exp(-pi^2 m^2 / beta^2) / (pi volume m^2 |b(m)|^2)
 *
 * where b is the transform of the B-spline. */
struct influence {
    int length;             /* the grid along x, rounded up to 8 */
    float *frequencies[3];  /* for each wave that is kept along an axis */
    float *corrections[3];  /* 1 / |b|^2 likewise, and 0 past the grid's end */
    float reciprocal[3][3]; /* 1/angstrom */
    float decay;            /* pi^2 / beta^2 */
    float scale;
};

/* The sums over one slice of G |S|^2, and of that times 2 (1 / m^2 + decay) m (x) m. */
struct slice_sums {
    double energy;
    double xx, xy, xz, yy, yz, zz;
};

/* Part of the grid in rows of floats. */
struct rows {
    float *at;
    ptrdiff_t step;
};

/* A slice has one ky, a row for each of `count` kz from `first`, and all kx in each row. Its table
 * has influence->length floats to a row, and its values as many complex numbers. */
struct slice {
    int ky, first, count;
    float *table, *values;
};

struct solve_kernels {
    void (*add_rows)(struct rows to, struct rows from, int count, int length);
    void (*copy_rows)(struct rows to, struct rows from, int count, int length);

    /* Two real columns were transformed as one complex column. From its rows ky and -ky, `split`
     * gives row ky of each, doubled; `merge` goes the other way. `length`, a multiple of 8, counts
     * the floats of `plus` and the complex numbers of `row`. */
    void (*split)(float *row, const float *plus, const float *minus, int length);
    void (*merge)(const float *row, float *plus, float *minus, int length);

    /* Multiplies each of `count` rows of `length` complex numbers by its own factor. */
    void (*turn_rows)(float *rows, int count, int length, const float *factors);

    void (*tabulate)(const struct influence *influence, const struct slice *slice);
    struct slice_sums (*measure)(const struct influence *influence, const struct slice *slice);
    void (*multiply)(const struct influence *influence, const struct slice *slice);
};

extern const struct spread_kernels spread_kernels_portable, spread_kernels_avx2;
extern const struct solve_kernels solve_kernels_portable, solve_kernels_avx2;

#endif

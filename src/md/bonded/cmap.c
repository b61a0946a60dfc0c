/* CMAP (MacKerell et al., J. Comput. Chem. 25, 1400): bicubic interpolation between the points of a
 * map, with the slopes at those points taken from periodic cubic splines. */
#include "md/base/memory.h"
#include "md/bonded/blocks.h"

#include <stdlib.h>

/* Each sweep at least halves the error. */
#define SPLINE_SWEEPS 60

/* Solves slope[i-1] + 4 slope[i] + slope[i+1] = 3 (value[i+1] - value[i-1]) around a ring. */
static void spline_slopes(int size, ptrdiff_t stride, const double *values, double *slopes)
{
    for (int sweep = 0; sweep < SPLINE_SWEEPS; sweep++)
        for (int i = 0; i < size; i++) {
            ptrdiff_t before = (i + size - 1) % size * stride, after = (i + 1) % size * stride;
            slopes[i * stride] =
                (3 * (values[after] - values[before]) - slopes[before] - slopes[after]) / 4;
        }
}

static void fit_map(int size, const double *values, struct cmap_square *squares)
{
    /* Row n gives the factor of u^n from the values at 0 and 1 and the slopes at 0 and 1. */
    static const double hermite[4][4] = {
        {1, 0, 0, 0}, {0, 0, 1, 0}, {-3, 3, -2, -1}, {2, -2, 1, 1}};
    size_t points = (size_t)size * size;
    double *by_phi = allocate(3 * points, sizeof(double));
    double *by_psi = by_phi + points, *by_both = by_psi + points;
    for (ptrdiff_t i = 0; i < size; i++) {
        spline_slopes(size, size, values + i, by_phi + i);
        spline_slopes(size, 1, values + i * size, by_psi + i * size);
    }
    for (int i = 0; i < size; i++)
        spline_slopes(size, size, by_psi + i, by_both + i);

    const double *known[2][2] = {{values, by_psi}, {by_phi, by_both}};
    for (size_t point = 0; point < points; point++)
        for (int a = 0; a < 4; a++)
            for (int b = 0; b < 4; b++) {
                size_t corner = (point / size + a % 2) % size * size + (point + b % 2) % size;
                for (int i = 0; i < 4; i++)
                    for (int j = 0; j < 4; j++)
                        squares[point].at[i][j] +=
                            hermite[i][a] * hermite[j][b] * known[a / 2][b / 2][corner];
            }
    free(by_phi);
}

struct cmap_square *cmap_fit(const struct system *system)
{
    struct cmap_square *squares = allocate(system->cmap_value_count, sizeof *squares);
    for (int type = 0; type < system->cmap_type_count; type++) {
        const struct cmap_type *map = &system->cmap_types[type];
        fit_map(map->size, system->cmap_values + map->first, squares + map->first);
    }
    return squares;
}

/* Returns the square that an angle lies in, and leaves the way across it in `place`. */
static int locate(int size, double *place)
{
    int square = *place > 0 ? *place < size ? (int)*place : size - 1 : 0;
    *place -= square;
    return square;
}

double cmap_evaluate(const struct term_context *context, int type, double phi, double psi,
                     double slopes[2])
{
    const struct cmap_type *map = &context->cmap_types[type];
    double density = map->size / (2 * M_PI), u = (phi + M_PI) * density, v = (psi + M_PI) * density;
    int row = locate(map->size, &u), column = locate(map->size, &v);
    const struct cmap_square *square =
        &context->cmap_squares[map->first + row * map->size + column];

    double energy = 0, by_u = 0, by_v = 0;
    for (int i = 3; i >= 0; i--) {
        const double *c = square->at[i];
        by_u = by_u * u + energy;
        energy = energy * u + ((c[3] * v + c[2]) * v + c[1]) * v + c[0];
        by_v = by_v * u + (3 * c[3] * v + 2 * c[2]) * v + c[1];
    }
    slopes[0] = by_u * density;
    slopes[1] = by_v * density;
    return energy;
}

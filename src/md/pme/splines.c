/* The B-splines, and what follows from them for the influence function. */
#include "md/base/memory.h"
#include "md/pme/state.h"

#include <stdlib.h>
#include <string.h>

/* Sets pieces[j][n] to the factor of w^n in M(w + j), for 0 <= w <= 1, by the recursion
 * M_k(u) = (u M_(k-1)(u) + (k - u) M_(k-1)(u - 1)) / (k - 1). */
static void expand(int order, double pieces[PME_MAX_ORDER][PME_MAX_ORDER])
{
    memset(pieces, 0, PME_MAX_ORDER * sizeof *pieces);
    pieces[0][0] = 1;
    for (int k = 2; k <= order; k++)
        for (int j = k - 1; j >= 0; j--)
            for (int n = k - 1; n >= 0; n--) {
                double sum = j * pieces[j][n] + (n > 0 ? pieces[j][n - 1] : 0);
                if (j > 0)
                    sum += (k - j) * pieces[j - 1][n] - (n > 0 ? pieces[j - 1][n - 1] : 0);
                pieces[j][n] = sum / (k - 1);
            }
}

void splines_expand(struct spreader *spreader)
{
    double pieces[PME_MAX_ORDER][PME_MAX_ORDER];
    int order = spreader->order;
    expand(order, pieces);
    for (int point = 0; point < order; point++)
        for (int n = 0; n < order; n++) {
            spreader->splines[n][point] = (float)pieces[order - 1 - point][n];
            if (n > 0)
                spreader->slopes[n - 1][point] = (float)(n * pieces[order - 1 - point][n]);
        }
}

/* |b|^2 at index k of an axis. */
static double spline_power(int order, double pieces[PME_MAX_ORDER][PME_MAX_ORDER], int size, int k)
{
    double real = 0, imaginary = 0;
    for (int j = 0; j < order; j++) {
        real += pieces[j][0] * cos(2 * M_PI * k * j / size);
        imaginary += pieces[j][0] * sin(2 * M_PI * k * j / size);
    }
    return real * real + imaginary * imaginary;
}

void influence_create(struct pme *pme)
{
    struct influence *influence = &pme->influence;
    double pieces[PME_MAX_ORDER][PME_MAX_ORDER];
    int order = pme->layout.order;
    expand(order, pieces);
    influence->length = round_up(pme->layout.grid[0], 8);
    influence->decay = (float)(M_PI * M_PI / (pme->beta * pme->beta));
    for (int axis = 0; axis < 3; axis++) {
        int size = pme->layout.grid[axis];
        influence->frequencies[axis] = allocate(round_up(size, 8), sizeof(float));
        influence->corrections[axis] = allocate(round_up(size, 8), sizeof(float));
        int kept = axis == 2 ? pme->layout.kept_z : size;
        for (int i = 0; i < kept; i++) {
            int k = axis == 2 && i >= layout_leading_z(&pme->layout) ? size - kept + i : i;
            /* A spline of odd order has nothing at the highest frequency; take the one beside. */
            int used = order % 2 == 1 && 2 * k == size ? k - 1 : k;
            influence->frequencies[axis][i] = (float)(2 * k < size ? k : k - size);
            influence->corrections[axis][i] = (float)(1 / spline_power(order, pieces, size, used));
        }
    }
}

void influence_destroy(struct influence *influence)
{
    for (int axis = 0; axis < 3; axis++) {
        free(influence->frequencies[axis]);
        free(influence->corrections[axis]);
    }
}

void influence_set_cell(struct pme *pme, const struct cell *cell)
{
    struct influence *influence = &pme->influence;
    for (int edge = 0; edge < 3; edge++)
        for (int axis = 0; axis < 3; axis++) {
            float value = (float)vector_at(cell->reciprocal[edge], axis);
            pme->influence_changed |= value != influence->reciprocal[edge][axis];
            influence->reciprocal[edge][axis] = value;
        }
    /* The half makes up for the doubling in split(). */
    float scale = (float)(pme->coulomb / (2 * M_PI * cell_volume(cell)));
    pme->influence_changed |= scale != influence->scale;
    influence->scale = scale;
}

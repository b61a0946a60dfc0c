/* The B-splines, and what follows from them for the influence function. */
#include "md/base/memory.h"
#include "md/pme/state.h"

#include <stdlib.h>

void splines_expand(struct spreader *spreader)
{
    double pieces[PME_MAX_ORDER][PME_MAX_ORDER];
    int order = spreader->order;
    splines_pieces(order, pieces);
    for (int point = 0; point < order; point++)
        for (int n = 0; n < order; n++) {
            spreader->splines[n][point] = (float)pieces[order - 1 - point][n];
            if (n > 0)
                spreader->slopes[n - 1][point] = (float)(n * pieces[order - 1 - point][n]);
        }
}

void influence_create(struct pme *pme)
{
    struct influence *influence = &pme->influence;
    influence->length = round_up(pme->layout.grid[0], 8);
    influence->decay = (float)(M_PI * M_PI / (pme->beta * pme->beta));
    for (int axis = 0; axis < 3; axis++) {
        int size = pme->layout.grid[axis];
        influence->frequencies[axis] = allocate(round_up(size, 8), sizeof(float));
        influence->corrections[axis] = allocate(round_up(size, 8), sizeof(float));
        int kept = axis == 2 ? pme->layout.kept_z : size;
        for (int i = 0; i < kept; i++) {
            int k = axis == 2 && i >= layout_leading_z(&pme->layout) ? size - kept + i : i;
            influence->frequencies[axis][i] = (float)(2 * k < size ? k : k - size);
            influence->corrections[axis][i] = (float)splines_correction(pme->layout.order, size, k);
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

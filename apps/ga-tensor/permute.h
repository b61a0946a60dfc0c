/* Changes the order of a tile's indices. */
#ifndef TENSOR_PERMUTE_H
#define TENSOR_PERMUTE_H

#include "tiling.h"

/* Labels that `to_indices` lacks are summed over, and those that `from_indices` repeats give their
 * diagonal. */
void permute(const struct box *box, double *restrict to, const struct indices *to_indices,
             const double *restrict from, const struct indices *from_indices);

#endif

/* Maps a contraction onto matrix products: result[h,m,n] += left[h,m,k] right[h,k,n]. */
#ifndef TENSOR_PLAN_H
#define TENSOR_PLAN_H

#include "tiling.h"

/* The order in which dgemm reads or writes a tensor's tile. */
struct matrix_form {
    struct indices indices;
    bool transposed;
    bool permuted; /* the stored order is another */
};

struct plan {
    struct expression expression;
    struct tiling tiling;
    struct indices batch, rows, columns, inner; /* h, m, n and k */
    enum tensor_name left, right;
    struct matrix_form form[TENSOR_COUNT];
    struct indices tasks; /* every label, with those that are summed over last */
};

/* Chooses the mapping that permutes the fewest elements. */
void plan_init(struct plan *plan, const struct expression *expression, const struct tiling *tiling);

double plan_flops(const struct plan *plan, const struct box *box);

/* Adds the product of two tiles, in matrix form, to `keep` times the result's tile. */
void plan_multiply(const struct plan *plan, const struct box *box, const double *a, const double *b,
                   double keep, double *c);

#endif

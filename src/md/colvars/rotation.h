/* The rotation that best lays positions x on references y, from their correlation x[a] y[b]. */
#ifndef MD_COLVARS_ROTATION_H
#define MD_COLVARS_ROTATION_H

#include "md/base/vector.h"

struct tensor rotation_fit(const struct tensor *correlation);

/* Turns a derivative by the elements of the fitted rotation into one by the correlation's. It is 0
 * if the atoms do not determine the rotation. */
struct tensor rotation_slope(const struct tensor *correlation, const struct tensor *rotation,
                             const struct tensor *slope);

static inline struct vector tensor_column(const struct tensor *tensor, int column)
{
    return (struct vector){tensor->at[0][column], tensor->at[1][column], tensor->at[2][column]};
}

static inline struct vector tensor_apply(const struct tensor *tensor, struct vector a)
{
    return (struct vector){vector_dot(vector_of(tensor->at[0]), a),
                           vector_dot(vector_of(tensor->at[1]), a),
                           vector_dot(vector_of(tensor->at[2]), a)};
}

static inline struct tensor tensor_transpose(const struct tensor *tensor)
{
    struct tensor transpose;
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++)
            transpose.at[i][j] = tensor->at[j][i];
    return transpose;
}

static inline struct tensor tensor_product(const struct tensor *a, const struct tensor *b)
{
    struct tensor product = {0};
    for (int i = 0; i < 3; i++)
        tensor_add_outer(&product, 1, tensor_column(a, i), vector_of(b->at[i]));
    return product;
}

#endif

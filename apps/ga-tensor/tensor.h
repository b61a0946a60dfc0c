/* A tiled tensor in a global array. */
#ifndef TENSOR_TENSOR_H
#define TENSOR_TENSOR_H

#include "plan.h"

struct tensor {
    int array;
    enum tensor_name name;
    /* Each index as a label of its own, which reaches the tiles off a repeated label's diagonal. */
    struct indices axes;
    struct tiling tiling;
};

/* Collective. An operand holds tensor_value(), and the result zeros. */
void tensor_create(struct tensor *tensor, const struct plan *plan, enum tensor_name name);

/* The element of an operand at a row-major offset. It is a small integer, so sums are exact in any
 * order. */
double tensor_value(enum tensor_name name, int64_t offset);

/* Whether a tile of the tensor's own tiling starts in this rank's memory. */
bool tensor_owns(const struct tensor *tensor, const struct box *box);

void tensor_get(const struct tensor *tensor, const struct box *box, double *tile);

/* A walk over a tile's rows, which are the runs that are contiguous in the row-major tensor too. */
struct rows {
    int64_t offset, width; /* of the current row, in that tensor */
    const struct box *box;
    struct indices outer;
    int64_t corner, stride[MOST_LABELS], position[MOST_LABELS];
};

/* `box` is a tile of the tensor's own tiling, and must outlive the walk. */
struct rows tensor_first_row(const struct tensor *tensor, const struct box *box);

/* Returns false after the last row. */
bool tensor_next_row(struct rows *rows);

/* SplitMix64's output function. */
static inline uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

#endif

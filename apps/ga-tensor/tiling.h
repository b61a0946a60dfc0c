/* How index ranges are cut into tiles, and where tiles and their elements lie. */
#ifndef TENSOR_TILING_H
#define TENSOR_TILING_H

#include <stdint.h>

#include "expression.h"

/* A range for each label. */
struct box {
    int64_t start[MOST_LABELS], length[MOST_LABELS];
};

struct tiling {
    struct box whole;
    struct box largest; /* the first tile of each range; only the last can be shorter */
};

void tiling_init(struct tiling *tiling, const struct expression *expression, int occupied,
                 int virtual, int tile);

int64_t tiling_count(const struct tiling *tiling, const struct indices *indices);

/* Tile `number` of the space that `indices` span. They must not repeat a label. */
struct box tiling_box(const struct tiling *tiling, const struct indices *indices, int64_t number);

/* As in NWChem's TCE, a tensor is a one-dimensional array that holds one tile after another. */
int64_t tiling_offset(const struct tiling *tiling, const struct indices *indices,
                      const struct box *box);

int64_t box_volume(const struct box *box, const struct indices *indices);

/* The same as a real number, for sizes that may not fit in an integer. */
double box_real_volume(const struct box *box, const struct indices *indices);

/* Row-major strides by label. An absent label has 0, and a repeated one walks the diagonal. */
void box_strides(const struct box *box, const struct indices *indices, int64_t stride[MOST_LABELS]);

/* Moves `position`, which is relative to the box, to the next element. After the last it returns
 * false, and the position is zero again. */
static inline bool box_step(const struct box *box, const struct indices *indices,
                            int64_t position[MOST_LABELS])
{
    for (int i = indices->count - 1; i >= 0; i--) {
        int label = indices->label[i];
        if (++position[label] < box->length[label])
            return true;
        position[label] = 0;
    }
    return false;
}

static inline int64_t position_offset(const int64_t position[MOST_LABELS],
                                      const struct indices *indices,
                                      const int64_t stride[MOST_LABELS])
{
    int64_t offset = 0;
    for (int i = 0; i < indices->count; i++)
        offset += position[indices->label[i]] * stride[indices->label[i]];
    return offset;
}

#endif

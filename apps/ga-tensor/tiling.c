#include "tiling.h"

#include <string.h>
#include <sys/param.h>

void tiling_init(struct tiling *tiling, const struct expression *expression, int occupied,
                 int virtual, int tile)
{
    *tiling = (struct tiling){0};
    for (int label = 0; label < expression->label_count; label++) {
        int extent = expression_is_occupied(expression, label) ? occupied : virtual;
        tiling->whole.length[label] = extent;
        tiling->largest.length[label] = MIN(tile, extent);
    }
}

static int64_t tiles_along(const struct tiling *tiling, int label)
{
    return howmany(tiling->whole.length[label], tiling->largest.length[label]);
}

int64_t tiling_count(const struct tiling *tiling, const struct indices *indices)
{
    int64_t count = 1;
    for (int i = 0; i < indices->count; i++)
        count *= tiles_along(tiling, indices->label[i]);
    return count;
}

struct box tiling_box(const struct tiling *tiling, const struct indices *indices, int64_t number)
{
    struct box box = {0};
    for (int i = indices->count - 1; i >= 0; i--) {
        int label = indices->label[i];
        int64_t tiles = tiles_along(tiling, label), tile = tiling->largest.length[label];
        box.start[label] = number % tiles * tile;
        box.length[label] = MIN(tile, tiling->whole.length[label] - box.start[label]);
        number /= tiles;
    }
    return box;
}

int64_t tiling_offset(const struct tiling *tiling, const struct indices *indices,
                      const struct box *box)
{
    /* Each index skips the slabs before its tile, within the slab that the earlier ones chose. */
    int64_t offset = 0, chosen = 1;
    for (int i = 0; i < indices->count; i++) {
        int label = indices->label[i];
        offset = offset * tiling->whole.length[label] + chosen * box->start[label];
        chosen *= box->length[label];
    }
    return offset;
}

int64_t box_volume(const struct box *box, const struct indices *indices)
{
    int64_t volume = 1;
    for (int i = 0; i < indices->count; i++)
        volume *= box->length[indices->label[i]];
    return volume;
}

double box_real_volume(const struct box *box, const struct indices *indices)
{
    double volume = 1;
    for (int i = 0; i < indices->count; i++)
        volume *= box->length[indices->label[i]];
    return volume;
}

void box_strides(const struct box *box, const struct indices *indices, int64_t stride[MOST_LABELS])
{
    memset(stride, 0, MOST_LABELS * sizeof *stride);
    int64_t step = 1;
    for (int i = indices->count - 1; i >= 0; i--) {
        stride[indices->label[i]] += step;
        step *= box->length[indices->label[i]];
    }
}

#include "tensor.h"

#include <ga.h>
#include <macdecls.h>
#include <stdlib.h>

#include "failure.h"

double tensor_value(enum tensor_name name, int64_t offset)
{
    return (int)(scramble(2 * offset + name + 1) >> 60) * 2 - 15;
}

bool tensor_owns(const struct tensor *tensor, const struct box *box)
{
    int64_t low, high, offset = tiling_offset(&tensor->tiling, &tensor->axes, box);
    NGA_Distribution64(tensor->array, GA_Nodeid(), &low, &high);
    return low <= offset && offset <= high;
}

void tensor_get(const struct tensor *tensor, const struct box *box, double *tile)
{
    int64_t low = tiling_offset(&tensor->tiling, &tensor->axes, box),
            high = low + box_volume(box, &tensor->axes) - 1;
    NGA_Get64(tensor->array, &low, &high, tile, (int64_t[]){1});
}

struct rows tensor_first_row(const struct tensor *tensor, const struct box *box)
{
    struct rows rows = {.box = box, .outer = tensor->axes};
    box_strides(&tensor->tiling.whole, &tensor->axes, rows.stride);
    rows.offset = rows.corner = position_offset(box->start, &tensor->axes, rows.stride);
    rows.width = rows.outer.count ? box->length[--rows.outer.count] : 1;
    return rows;
}

bool tensor_next_row(struct rows *rows)
{
    bool more = box_step(rows->box, &rows->outer, rows->position);
    rows->offset = rows->corner + position_offset(rows->position, &rows->outer, rows->stride);
    return more;
}

static void fill_tile(const struct tensor *tensor, const struct box *box, double *tile)
{
    int64_t count = 0;
    struct rows rows = tensor_first_row(tensor, box);
    do {
        for (int64_t i = 0; i < rows.width; i++)
            tile[count++] = tensor_value(tensor->name, rows.offset + i);
    } while (tensor_next_row(&rows));

    int64_t low = tiling_offset(&tensor->tiling, &tensor->axes, box), high = low + count - 1;
    NGA_Put64(tensor->array, &low, &high, tile, (int64_t[]){1});
}

static void fill(const struct tensor *tensor)
{
    double *tile = allocate(box_volume(&tensor->tiling.largest, &tensor->axes), sizeof *tile);
    int64_t tiles = tiling_count(&tensor->tiling, &tensor->axes);
    for (int64_t number = 0; number < tiles; number++) {
        struct box box = tiling_box(&tensor->tiling, &tensor->axes, number);
        if (tensor_owns(tensor, &box))
            fill_tile(tensor, &box, tile);
    }
    free(tile);
}

void tensor_create(struct tensor *tensor, const struct plan *plan, enum tensor_name name)
{
    const struct indices *indices = &plan->expression.of[name];
    *tensor = (struct tensor){.name = name, .axes.count = indices->count};
    for (int i = 0; i < indices->count; i++) {
        tensor->axes.label[i] = i;
        tensor->tiling.whole.length[i] = plan->tiling.whole.length[indices->label[i]];
        tensor->tiling.largest.length[i] = plan->tiling.largest.length[indices->label[i]];
    }
    int64_t size = box_volume(&tensor->tiling.whole, &tensor->axes);
    tensor->array = NGA_Create64(C_DBL, 1, &size, (char[]){'A' + name, '\0'}, NULL);
    if (!tensor->array)
        GA_Error("cannot create a tensor. Use more nodes or smaller sizes.", 1);
    if (name == TENSOR_C)
        GA_Zero(tensor->array);
    else
        fill(tensor);
}

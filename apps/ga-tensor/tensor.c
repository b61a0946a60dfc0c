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

static void fill_tile(const struct tensor *tensor, const struct box *box, double *tile)
{
    int64_t stride[MOST_LABELS], position[MOST_LABELS] = {0}, count = 0;
    box_strides(&tensor->tiling.whole, &tensor->axes, stride);
    struct indices rows = tensor->axes;
    int64_t corner = position_offset(box->start, &rows, stride);
    int64_t width = rows.count ? box->length[--rows.count] : 1;
    do {
        int64_t row = corner + position_offset(position, &rows, stride);
        for (int64_t i = 0; i < width; i++)
            tile[count++] = tensor_value(tensor->name, row + i);
    } while (box_step(box, &rows, position));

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

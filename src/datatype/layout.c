#include "datatype/layout.h"

#include "datatype/layout_builder.h"
#include "job/error.h"
#include "util/base.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

bool layout_repeats_alike(const struct layout *one, const struct layout *other)
{
    return one->size == other->size && one->length == other->length &&
           one->blocks == other->blocks && one->dimensions == other->dimensions &&
           memcmp(one->dimension, other->dimension, one->dimensions * sizeof *one->dimension) == 0;
}

void layout_copy(struct layout *copy, const struct layout *layout)
{
    memcpy(copy, layout, offsetof(struct layout, dimension));
    for (int i = 0; i < layout->dimensions; i++)
        copy->dimension[i] = layout->dimension[i];
    if (layout->store)
        atomic_fetch_add(&layout->store->references, 1);
}

/* It recurses no deeper than the MPI library does to free the datatype. */
void layout_release(struct layout *layout)
{
    struct layout_store *store = layout->store;
    layout->store = NULL;
    if (!store || atomic_fetch_sub(&store->references, 1) > 1)
        return;
    for (int64_t i = 0; i < store->shape_count; i++)
        layout_release(&store->shapes[i]);
    free(store->shapes);
    free(store->parts);
    free(store);
}

int layout_refuse_overflow(void)
{
    return FAIL(MPI_ERR_COUNT, "the data would span more than 2^63 bytes");
}

/* Makes room for another dimension. The innermost becomes a list if that is short, and otherwise
 * all of them go into a nested layout. */
static int free_a_dimension(struct layout *layout)
{
    struct layout inner = *layout;
    inner.dimensions = 1;
    inner.size = inner.length * inner.dimension[0].count;
    if (layout_count_blocks(&inner) > LAYOUT_SHORT_LIST)
        return layout_nest(layout);
    int error = layout_list(&inner);
    layout->offset = inner.offset;
    layout->length = inner.length;
    layout->blocks = inner.blocks;
    layout->list = inner.list;
    layout->store = inner.store;
    layout->dimensions--;
    memmove(layout->dimension, layout->dimension + 1,
            layout->dimensions * sizeof *layout->dimension);
    return error;
}

static bool continues(const struct dimension *dimension, int64_t stride)
{
    int64_t span;
    return !__builtin_mul_overflow(dimension->count, dimension->stride, &span) && span == stride;
}

int layout_widen(struct layout *layout, int64_t count, int64_t stride)
{
    int64_t reach, *bound = stride < 0 ? &layout->low : &layout->high;
    if (__builtin_mul_overflow(layout->size, count, &layout->size) ||
        __builtin_mul_overflow(count - 1, stride, &reach) ||
        __builtin_add_overflow(*bound, reach, bound))
        return layout_refuse_overflow();
    return MPI_SUCCESS;
}

int layout_repeat(struct layout *layout, int64_t count, int64_t stride)
{
    if (count == 1)
        return MPI_SUCCESS;
    if (count == 0 || layout->size == 0) {
        layout_release(layout);
        layout_set_flat(layout, 0);
        return MPI_SUCCESS;
    }
    struct dimension *outermost = layout->dimension + larger(layout->dimensions - 1, 0);
    bool extends = layout->dimensions && continues(outermost, stride);
    int error = MPI_SUCCESS;
    if (!extends && layout->dimensions == LAYOUT_DIMENSIONS)
        error = free_a_dimension(layout);
    if (!error)
        error = layout_widen(layout, count, stride);
    if (error)
        return error;

    if (extends)
        outermost->count *= count;
    else if (layout_is_flat(layout) && stride == layout->length)
        layout->length = layout->size;
    else
        layout->dimension[layout->dimensions++] = (struct dimension){count, stride};
    return MPI_SUCCESS;
}

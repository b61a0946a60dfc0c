#include "win/layout.h"

#include "node/base.h"
#include "node/error.h"
#include "win/cursor.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

/* A list this long takes 4 GiB. */
#define MOST_BLOCKS (INT64_C(1) << 28)

struct block_store {
    atomic_long references;
    struct block list[];
};

void layout_copy(struct layout *copy, const struct layout *layout)
{
    memcpy(copy, layout, offsetof(struct layout, dimension));
    for (int i = 0; i < layout->dimensions; i++)
        copy->dimension[i] = layout->dimension[i];
    if (layout->store)
        atomic_fetch_add(&layout->store->references, 1);
}

void layout_release(struct layout *layout)
{
    if (layout->store && atomic_fetch_sub(&layout->store->references, 1) == 1)
        free(layout->store);
    layout->store = NULL;
}

int layout_refuse_overflow(void)
{
    return FAIL(MPI_ERR_COUNT, "the data would span more than 2^63 bytes");
}

static void add_block(struct layout_builder *builder, int64_t offset, int64_t length)
{
    struct block *last = builder->blocks ? &builder->store->list[builder->blocks - 1] : NULL;
    if (last && last->offset + last->length == offset) {
        last->length += length;
        return;
    }
    if (!builder->store || builder->blocks == builder->capacity) {
        int64_t capacity = larger(2 * builder->capacity, 16);
        struct block_store *store =
            realloc(builder->store, sizeof *store + capacity * sizeof *store->list);
        if (!store) {
            builder->error = FAIL(MPI_ERR_NO_MEM, "no memory to list the datatype's pieces");
            return;
        }
        builder->store = store;
        builder->capacity = capacity;
    }
    builder->store->list[builder->blocks++] = (struct block){offset, length};
}

/* Lists every block of `part`, and releases it. */
static void spell_out(struct layout_builder *builder, struct layout *part)
{
    if (part->size / part->length > (MOST_BLOCKS - builder->blocks) / larger(part->blocks, 1))
        builder->error = FAIL(MPI_ERR_TYPE, "the datatype has more than 2^28 irregular pieces. "
                                            "Split the transfer, or use vector or subarray types");
    struct cursor cursor;
    cursor_start(&cursor, part, 0);
    for (int64_t left = part->size; left > 0 && !builder->error;) {
        struct run run = cursor_peek(&cursor);
        add_block(builder, run.position, run.length);
        cursor_advance(&cursor, &run, run.length, 1);
        left -= run.length;
    }
    layout_release(part);
}

void layout_append(struct layout_builder *builder, struct layout *part)
{
    if (part->size == 0 || builder->error) {
        layout_release(part);
    } else if (++builder->parts == 1) {
        builder->first = *part;
    } else {
        if (builder->parts == 2)
            spell_out(builder, &builder->first);
        spell_out(builder, part);
    }
}

/* Makes a layout of the builder's list. */
static int adopt_list(struct layout_builder *builder, struct layout *whole)
{
    struct block_store *store = builder->store;
    layout_set_flat(whole, 0);
    if (builder->error || builder->blocks == 0) {
        free(store);
        return builder->error;
    }
    whole->low = INT64_MAX;
    whole->high = INT64_MIN;
    for (int64_t i = 0; i < builder->blocks; i++) {
        whole->low = smaller(whole->low, store->list[i].offset);
        whole->high = larger(whole->high, store->list[i].offset + store->list[i].length);
        whole->size += store->list[i].length;
    }
    whole->length = whole->size;
    if (builder->blocks == 1) {
        whole->offset = whole->low;
        free(store);
    } else {
        atomic_init(&store->references, 1);
        whole->store = store;
        whole->list = store->list;
        whole->blocks = builder->blocks;
    }
    return MPI_SUCCESS;
}

int layout_finish(struct layout_builder *builder, struct layout *whole)
{
    if (builder->parts != 1)
        return adopt_list(builder, whole);
    *whole = builder->first;
    return builder->error;
}

/* Makes room for another dimension by turning the innermost into a list. */
static int fold_innermost(struct layout *layout)
{
    struct layout_builder builder = {0};
    struct layout inner = *layout;
    inner.dimensions = 1;
    inner.size = inner.length * inner.dimension[0].count;
    spell_out(&builder, &inner);
    int error = adopt_list(&builder, &inner);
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
    if (layout_widen(layout, count, stride))
        return MPI_ERR_COUNT;

    if (layout_is_flat(layout) && stride == layout->length) {
        layout->length = layout->size;
    } else if (layout->dimensions &&
               continues(&layout->dimension[layout->dimensions - 1], stride)) {
        layout->dimension[layout->dimensions - 1].count *= count;
    } else {
        int error = layout->dimensions == LAYOUT_DIMENSIONS ? fold_innermost(layout) : MPI_SUCCESS;
        layout->dimension[layout->dimensions++] = (struct dimension){count, stride};
        return error;
    }
    return MPI_SUCCESS;
}

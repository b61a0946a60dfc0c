#include "datatype/layout_builder.h"

#include "datatype/cursor.h"
#include "job/error.h"
#include "util/base.h"

#include <stdlib.h>

enum {
    FEW_BLOCKS = 8,   /* are quicker to walk in a list than as a part of their own */
    RECENT_SHAPES = 8 /* that a new part is compared with */
};

/* Returns NULL, and leaves the memory as it is, if the builder has failed or now fails. */
static void *resize(struct layout_builder *builder, void *memory, size_t bytes)
{
    void *resized = builder->error ? NULL : realloc(memory, bytes);
    if (!resized && !builder->error)
        builder->error = FAIL(MPI_ERR_NO_MEM, "no memory to list the datatype's pieces");
    return resized;
}

static void start_store(struct layout_store *store)
{
    atomic_init(&store->references, 1);
    atomic_init(&store->serial, 0);
    store->hash = 0;
    store->part_count = store->shape_count = 0;
    store->parts = NULL;
    store->shapes = NULL;
}

static void add_block(struct layout_builder *builder, int64_t offset, int64_t length)
{
    struct block *last = builder->blocks ? &builder->listed->list[builder->blocks - 1] : NULL;
    if (last && last->offset + last->length == offset) {
        last->length += length;
        return;
    }
    if (!builder->listed || builder->blocks == builder->block_room) {
        int64_t room = larger(2 * builder->block_room, 16);
        struct layout_store *store =
            resize(builder, builder->listed, sizeof *store + room * sizeof *store->list);
        if (!store)
            return;
        builder->listed = store;
        builder->block_room = room;
    }
    builder->listed->list[builder->blocks++] = (struct block){offset, length};
}

/* Lists every block of `part`, and releases it. */
static void add_blocks(struct layout_builder *builder, struct layout *part)
{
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

/* Makes `whole`, which has no dimensions, cover `size` more bytes within these bounds. */
static void cover(struct layout_builder *builder, struct layout *whole, int64_t size, int64_t low,
                  int64_t high)
{
    whole->low = whole->size ? smaller(whole->low, low) : low;
    whole->high = whole->size ? larger(whole->high, high) : high;
    if (__builtin_add_overflow(whole->size, size, &whole->size))
        builder->error = layout_refuse_overflow();
    whole->length = whole->size;
}

/* Makes a layout of the blocks that have been listed, and starts a new list. */
static void take_list(struct layout_builder *builder, struct layout *whole)
{
    struct layout_store *store = builder->listed;
    layout_set_flat(whole, 0);
    for (int64_t i = 0; i < builder->blocks; i++) {
        struct block block = store->list[i];
        cover(builder, whole, block.length, block.offset, block.offset + block.length);
    }
    if (builder->blocks > 1) {
        start_store(store);
        whole->store = store;
        whole->list = store->list;
        whole->blocks = builder->blocks;
    } else {
        whole->offset = whole->low;
        free(store);
    }
    builder->listed = NULL;
    builder->blocks = builder->block_room = 0;
}

/* Returns the number of a shape like this one, which is added unless it was lately. */
static int64_t find_shape(struct layout_builder *builder, const struct layout *shape)
{
    struct layout_store *store = builder->nested.store;
    for (int64_t i = larger(store->shape_count - RECENT_SHAPES, 0); i < store->shape_count; i++)
        if (store->shapes[i].store == shape->store &&
            layout_repeats_alike(&store->shapes[i], shape))
            return i;
    if (store->shape_count == builder->shape_room) {
        int64_t room = larger(2 * builder->shape_room, 2);
        struct layout *shapes = resize(builder, store->shapes, room * sizeof *shapes);
        if (!shapes)
            return 0;
        store->shapes = shapes;
        builder->shape_room = room;
    }
    layout_copy(&store->shapes[store->shape_count], shape);
    return store->shape_count++;
}

static bool make_room_for_part(struct layout_builder *builder)
{
    struct layout_store *store = builder->nested.store;
    if (!store) {
        store = builder->nested.store = resize(builder, NULL, sizeof *store);
        if (!store)
            return false;
        start_store(store);
    }
    if (store->part_count == builder->part_room) {
        int64_t room = larger(2 * builder->part_room, 2);
        struct layout_part *parts = resize(builder, store->parts, room * sizeof *parts);
        if (!parts)
            return false;
        store->parts = parts;
        builder->part_room = room;
    }
    return true;
}

/* Releases `part`. */
static void add_part(struct layout_builder *builder, struct layout *part)
{
    struct layout *whole = &builder->nested;
    struct layout_part entry = {.start = whole->size, .offset = part->offset};
    cover(builder, whole, part->size, part->low, part->high);
    if (!builder->error)
        builder->error = layout_shift(part, -entry.offset);
    if (!builder->error && make_room_for_part(builder)) {
        entry.shape = find_shape(builder, part);
        whole->store->parts[whole->store->part_count++] = entry;
        whole->blocks += layout_count_blocks(part);
    }
    layout_release(part);
}

static void end_list(struct layout_builder *builder)
{
    struct layout list;
    if (builder->blocks == 0)
        return;
    take_list(builder, &list);
    add_part(builder, &list);
}

static void add(struct layout_builder *builder, struct layout *part)
{
    if (layout_is_flat(part)) {
        add_block(builder, part->offset, part->length);
    } else if (layout_count_blocks(part) <= FEW_BLOCKS) {
        add_blocks(builder, part);
    } else {
        end_list(builder);
        add_part(builder, part);
    }
}

void layout_append(struct layout_builder *builder, struct layout *part)
{
    if (builder->error || part->size == 0) {
        layout_release(part);
    } else if (++builder->appended == 1) {
        builder->first = *part;
    } else {
        if (builder->appended == 2)
            add(builder, &builder->first);
        add(builder, part);
    }
}

/* This and layout_nest rewrite a layout without dimensions. */
static int layout_list(struct layout *layout)
{
    struct layout_builder builder = {0};
    add_blocks(&builder, layout);
    take_list(&builder, layout);
    return builder.error;
}

int layout_finish(struct layout_builder *builder, struct layout *whole)
{
    if (builder->appended == 1) {
        *whole = builder->first;
    } else if (!builder->nested.store) {
        take_list(builder, whole);
    } else {
        end_list(builder);
        *whole = builder->nested;
        if (!builder->error && whole->blocks <= LAYOUT_SHORT_LIST)
            return layout_list(whole);
    }
    return builder->error;
}

static int layout_nest(struct layout *layout)
{
    struct layout_builder builder = {0};
    add_part(&builder, layout);
    *layout = builder.nested;
    return builder.error;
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

#include "datatype/flatten.h"

#include "datatype/layout_builder.h"
#include "datatype/predefined.h"
#include "job/error.h"
#include "util/base.h"

/* Appends `count` of `type` at `offset`. */
static void append(struct layout_builder *builder, const struct layout *type, int64_t extent,
                   int64_t count, int64_t offset)
{
    struct layout part;
    layout_copy(&part, type);
    if (!builder->error)
        builder->error = layout_repeat(&part, count, extent);
    if (!builder->error)
        builder->error = layout_shift(&part, offset);
    layout_append(builder, &part);
}

static int flatten_predefined(MPI_Datatype handle, int constructor, struct datatype *type)
{
    MPI_Count size;
    PMPI_Type_size_x(handle, &size);
    type->element = predefined_element(handle, constructor, size);
    layout_set_flat(&type->layout, size);
    if (type->element != ELEMENT_SHORT_INT)
        return MPI_SUCCESS;
    /* The one predefined type with a hole in it. */
    struct layout_builder builder = {0};
    layout_set_flat(&type->layout, 1);
    append(&builder, &type->layout, 1, sizeof(short), 0);
    append(&builder, &type->layout, 1, sizeof(int), type->extent - (int64_t)sizeof(int));
    return layout_finish(&builder, &type->layout);
}

static int flatten_struct(const struct contents *contents, struct datatype *type)
{
    int64_t count = contents->numbers[0];
    const int64_t *lengths = contents->numbers + 1, *offsets = lengths + count;
    struct layout_builder builder = {0};
    for (int64_t i = 0; i < count && !builder.error; i++) {
        const struct datatype *member = contents->members[i];
        if (lengths[i] == 0 || member->layout.size == 0)
            continue;
        bool alike = type->element == ELEMENT_NONE || type->element == member->element;
        type->element = alike ? member->element : ELEMENT_MIXED;
        append(&builder, &member->layout, member->extent, lengths[i], offsets[i]);
    }
    return layout_finish(&builder, &type->layout);
}

/* In the functions below, `layout` comes in as the old type's and goes out as the new one's. */

static int make_vector(struct layout *layout, int64_t extent, const int64_t *numbers, int64_t unit)
{
    int error = layout_repeat(layout, numbers[1], extent);
    return error ? error : layout_repeat(layout, numbers[0], numbers[2] * unit);
}

static int make_indexed(struct layout *layout, int64_t extent, const int64_t *numbers,
                        bool one_length, int64_t unit)
{
    int64_t count = numbers[0];
    const int64_t *lengths = numbers + 1, *offsets = lengths + (one_length ? 1 : count);
    struct layout_builder builder = {0};
    for (int64_t i = 0; i < count && !builder.error; i++)
        append(&builder, layout, extent, lengths[one_length ? 0 : i], offsets[i] * unit);
    layout_release(layout);
    return layout_finish(&builder, layout);
}

static int make_subarray(struct layout *layout, int64_t extent, const int64_t *numbers)
{
    int64_t rank = numbers[0];
    const int64_t *sizes = numbers + 1, *counts = sizes + rank, *starts = counts + rank;
    int error = MPI_SUCCESS;
    for (int64_t i = 0; i < rank && !error; i++) {
        int64_t axis = starts[rank] == MPI_ORDER_C ? rank - 1 - i : i;
        error = layout_repeat(layout, counts[axis], extent);
        if (!error)
            error = layout_shift(layout, starts[axis] * extent);
        extent *= sizes[axis];
    }
    return error;
}

/* Deals `size` items out to `owners` in hands of `hand`, and keeps those of owner `self`. */
static int deal(struct layout *layout, int64_t extent, int64_t size, int64_t hand, int64_t owners,
                int64_t self)
{
    int64_t round = hand * owners, left = larger(size - self * hand, 0);
    int64_t whole_hands = (left + round - hand) / round;
    struct layout_builder builder = {0};
    struct layout one_hand;
    layout_copy(&one_hand, layout);
    builder.error = layout_repeat(&one_hand, hand, extent);
    append(&builder, &one_hand, round * extent, whole_hands, self * hand * extent);
    append(&builder, layout, extent, larger(left - whole_hands * round, 0),
           (self * hand + whole_hands * round) * extent);
    layout_release(&one_hand);
    layout_release(layout);
    return layout_finish(&builder, layout);
}

static int make_darray(struct layout *layout, int64_t extent, const int64_t *numbers)
{
    int64_t process = numbers[1], rank = numbers[2];
    const int64_t *sizes = numbers + 3, *kinds = sizes + rank, *hands = kinds + rank,
                  *grid = hands + rank;
    int error = MPI_SUCCESS;
    for (int64_t i = 0; i < rank && !error; i++) {
        int64_t axis = grid[rank] == MPI_ORDER_C ? rank - 1 - i : i;
        /* The grid of processes is in row-major order, whatever the array's. */
        int64_t self = process, owners = grid[axis], hand = hands[axis];
        for (int64_t later = axis + 1; later < rank; later++)
            self /= grid[later];
        if (kinds[axis] == MPI_DISTRIBUTE_NONE || hand == MPI_DISTRIBUTE_DFLT_DARG)
            hand = kinds[axis] == MPI_DISTRIBUTE_CYCLIC ? 1 : (sizes[axis] + owners - 1) / owners;
        error = deal(layout, extent, sizes[axis], larger(hand, 1), owners, self % owners);
        extent *= sizes[axis];
    }
    return error;
}

static int construct(const struct contents *contents, struct layout *layout, int64_t extent)
{
    const int64_t *numbers = contents->numbers;
    switch (contents->constructor) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return MPI_SUCCESS;
    case MPI_COMBINER_CONTIGUOUS:
        return layout_repeat(layout, numbers[0], extent);
    case MPI_COMBINER_VECTOR:
        return make_vector(layout, extent, numbers, extent);
    case MPI_COMBINER_HVECTOR:
        return make_vector(layout, extent, numbers, 1);
    case MPI_COMBINER_INDEXED:
        return make_indexed(layout, extent, numbers, false, extent);
    case MPI_COMBINER_HINDEXED:
        return make_indexed(layout, extent, numbers, false, 1);
    case MPI_COMBINER_INDEXED_BLOCK:
        return make_indexed(layout, extent, numbers, true, extent);
    case MPI_COMBINER_HINDEXED_BLOCK:
        return make_indexed(layout, extent, numbers, true, 1);
    case MPI_COMBINER_SUBARRAY:
        return make_subarray(layout, extent, numbers);
    case MPI_COMBINER_DARRAY:
        return make_darray(layout, extent, numbers);
    default:
        return FAIL(MPI_ERR_TYPE, "the datatype has the unknown combiner %d",
                    contents->constructor);
    }
}

int flatten(const struct contents *contents, struct datatype *type)
{
    MPI_Count lower, extent;
    PMPI_Type_get_extent_x(contents->handle, &lower, &extent);
    type->extent = extent;
    type->element = ELEMENT_NONE;
    type->predefined = contents_is_predefined(contents);
    layout_set_flat(&type->layout, 0);
    if (type->predefined)
        return flatten_predefined(contents->handle, contents->constructor, type);
    /* Open MPI keeps no contents for some empty types. */
    if (contents->type_count == 0)
        return MPI_SUCCESS;
    if (contents->constructor == MPI_COMBINER_STRUCT)
        return flatten_struct(contents, type);

    const struct datatype *old = contents->members[0];
    type->element = old->element;
    layout_copy(&type->layout, &old->layout);
    return construct(contents, &type->layout, old->extent);
}

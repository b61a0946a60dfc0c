/* Ways to lay out a number of ints: every combiner, with odd strides and bounds. */
#ifndef SHAPES_H
#define SHAPES_H

#include "harness.h"

/* Each builder lays out `groups` times GROUP ints, none twice, as `count` items of `type`. */
enum { GROUP = 24, INT = sizeof(int) };

struct shape {
    MPI_Datatype type;
    int count;
    const char *name;
};

static struct shape items(MPI_Datatype type, int count)
{
    return (struct shape){committed(type), count, NULL};
}

static MPI_Datatype with_bounds(MPI_Datatype inner, MPI_Aint lower, MPI_Aint extent)
{
    MPI_Datatype type;
    MPI_Type_create_resized(inner, lower, extent, &type);
    if (inner != MPI_INT)
        MPI_Type_free(&inner);
    return type;
}

static struct shape named(int groups)
{
    return (struct shape){MPI_INT, groups * GROUP, NULL};
}

static struct shape contiguous(int groups)
{
    MPI_Datatype type;
    MPI_Type_contiguous(GROUP, MPI_INT, &type);
    return items(type, groups);
}

static struct shape vector(int groups)
{
    return items(vector_of(8 * groups, 3, 5, MPI_INT), 1);
}

static struct shape repeated_vector(int groups)
{
    return items(vector_of(6, 2, 3, MPI_INT), 2 * groups);
}

static struct shape two_long_blocks(int groups)
{
    return items(vector_of(2, 12 * groups, 12 * groups + 1, MPI_INT), 1);
}

static struct shape negative_stride(int groups)
{
    return items(vector_of(12 * groups, 2, -3, MPI_INT), 1);
}

static struct shape hvector(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_hvector(6 * groups, 4, 7 * INT, MPI_INT, &type);
    return items(type, 1);
}

/* Blocks of 1, 0, 5 and 2 ints, shuffled, some adjacent and some before the buffer's address. */
static struct shape irregular(int groups, bool in_bytes)
{
    int blocks = 12 * groups;
    int *lengths = allocate(blocks * sizeof *lengths), *places = allocate(blocks * sizeof *places);
    MPI_Aint *offsets = allocate(blocks * sizeof *offsets);
    for (int i = 0; i < blocks; i++) {
        lengths[i] = (int[]){1, 0, 5, 2}[i % 4];
        places[i] = (i ^ 2) * 5 - 17;
        offsets[i] = (MPI_Aint)places[i] * INT;
    }
    MPI_Datatype type;
    if (in_bytes)
        MPI_Type_create_hindexed(blocks, lengths, offsets, MPI_INT, &type);
    else
        MPI_Type_indexed(blocks, lengths, places, MPI_INT, &type);
    free(lengths);
    free(places);
    free(offsets);
    return items(type, 1);
}

static struct shape indexed(int groups)
{
    return irregular(groups, false);
}

static struct shape hindexed(int groups)
{
    return irregular(groups, true);
}

static struct shape indexed_block(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_indexed_block(4, 3, (int[]){20, 4, 7, 13}, MPI_INT, &type);
    return items(type, 2 * groups);
}

/* Dense, but not in address order: size and extent alone would call it contiguous. */
static struct shape hindexed_block(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_hindexed_block(3, 2, (MPI_Aint[]){4 * INT, 0, 2 * INT}, MPI_INT, &type);
    return items(type, 4 * groups);
}

static struct shape dense_with_offset(int groups)
{
    MPI_Datatype type;
    MPI_Type_indexed(1, (int[]){GROUP}, (int[]){9}, MPI_INT, &type);
    return items(type, groups);
}

static struct shape structure(int groups)
{
    MPI_Datatype type, inner = vector_of(2, 2, 3, MPI_INT);
    MPI_Type_create_struct(4, (int[]){3, 2, 0, 1}, (MPI_Aint[]){12 * INT, 0, 40 * INT, -2 * INT},
                           (MPI_Datatype[]){MPI_INT, inner, MPI_INT, MPI_INT}, &type);
    MPI_Type_free(&inner);
    return items(type, 2 * groups);
}

static struct shape subarray_c(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){2 * groups + 1, 4, 6}, (int[]){2 * groups, 3, 4},
                             (int[]){1, 1, 2}, MPI_ORDER_C, MPI_INT, &type);
    return items(type, 1);
}

static struct shape subarray_fortran(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){3, 5, 3}, (int[]){3, 4, 2}, (int[]){0, 1, 1},
                             MPI_ORDER_FORTRAN, MPI_INT, &type);
    return items(type, groups);
}

static struct shape darray_block(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_darray(4, 3, 2, (int[]){8 * groups, 13},
                           (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_BLOCK},
                           (int[]){MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG},
                           (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
    return items(type, 1);
}

/* Of 7 rows dealt in twos the second process gets 3, so its last block is cut short. */
static struct shape darray_cyclic(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_darray(
        4, 2, 3, (int[]){7, 2, 8 * groups},
        (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_CYCLIC},
        (int[]){2, MPI_DISTRIBUTE_DFLT_DARG, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 1, 2},
        MPI_ORDER_FORTRAN, MPI_INT, &type);
    return items(type, 1);
}

static struct shape negative_lower_bound(int groups)
{
    return items(with_bounds(MPI_INT, -INT, 3 * INT), groups * GROUP);
}

static struct shape negative_extent(int groups)
{
    return items(with_bounds(MPI_INT, 0, -2 * INT), groups * GROUP);
}

/* The items interleave, as when a matrix is sent by columns. */
static struct shape transposed(int groups)
{
    return items(with_bounds(vector_of(4 * groups, 1, 6, MPI_INT), 0, INT), 6);
}

static struct shape duplicate(int groups)
{
    MPI_Datatype type, original = vector(groups).type;
    MPI_Type_dup(original, &type);
    MPI_Type_free(&original);
    return items(type, 1);
}

/* One strided level for each prime factor: 11 of them at 256 groups. */
static struct shape deeply_nested(int groups)
{
    MPI_Datatype type = vector_of(3, 1, 2, MPI_INT);
    int rest = 8 * groups;
    for (; rest % 2 == 0; rest /= 2) {
        MPI_Aint lower, extent;
        MPI_Datatype inner = type;
        MPI_Type_get_extent(inner, &lower, &extent);
        MPI_Type_create_hvector(2, 1, extent + (rest % 3 + 1) * INT, inner, &type);
        MPI_Type_free(&inner);
    }
    return items(type, rest);
}

#if MPI_VERSION >= 4
/* MPI_Type_get_contents refuses these: only its large-count form can decode them. */
static struct shape large_count_constructors(int groups)
{
    MPI_Datatype type, inner;
    MPI_Type_indexed_c(2, (MPI_Count[]){1, 2}, (MPI_Count[]){3, 0}, MPI_INT, &inner);
    MPI_Type_vector_c(4 * groups, 2, 3, inner, &type);
    MPI_Type_free(&inner);
    return items(type, 1);
}

static struct shape large_count_subarray(int groups)
{
    MPI_Datatype type;
    MPI_Type_create_subarray_c(2, (MPI_Count[]){4 * groups + 2, 9}, (MPI_Count[]){4 * groups, 6},
                               (MPI_Count[]){1, 2}, MPI_ORDER_C, MPI_INT, &type);
    return items(type, 1);
}
#endif

/* clang-format off */
#define BUILDER(function) {#function, function}
/* clang-format on */

static const struct {
    const char *name;
    struct shape (*build)(int groups);
} builders[] = {
    BUILDER(named),
    BUILDER(contiguous),
    BUILDER(vector),
    BUILDER(repeated_vector),
    BUILDER(two_long_blocks),
    BUILDER(negative_stride),
    BUILDER(hvector),
    BUILDER(indexed),
    BUILDER(hindexed),
    BUILDER(indexed_block),
    BUILDER(hindexed_block),
    BUILDER(dense_with_offset),
    BUILDER(structure),
    BUILDER(subarray_c),
    BUILDER(subarray_fortran),
    BUILDER(darray_block),
    BUILDER(darray_cyclic),
    BUILDER(negative_lower_bound),
    BUILDER(negative_extent),
    BUILDER(transposed),
    BUILDER(duplicate),
    BUILDER(deeply_nested),
#if MPI_VERSION >= 4
    BUILDER(large_count_constructors),
    BUILDER(large_count_subarray),
#endif
};

enum { SHAPES = LENGTH(builders) };

static struct shape build_shape(int index, int groups)
{
    struct shape shape = builders[index].build(groups);
    int bytes;
    shape.name = builders[index].name;
    describe("%s", shape.name);
    MPI_Type_size(shape.type, &bytes);
    CHECK_EQUAL(bytes * shape.count, groups * GROUP * INT);
    return shape;
}

static void free_shape(struct shape *shape)
{
    if (shape->type != MPI_INT)
        MPI_Type_free(&shape->type);
}

#endif

/* Seeded datatypes of any constructors within one another. None names a byte twice. */
#ifndef RANDOM_TYPES_H
#define RANDOM_TYPES_H

#include "shapes.h"

enum { MOST_MEMBERS = 400 };

struct grower {
    uint64_t state;
    MPI_Datatype element;
};

static int draw(struct grower *grower, int limit)
{
    return random_below(&grower->state, limit);
}

/* Up to `most`, and as often a few as many. */
static int draw_count(struct grower *grower, int most)
{
    return 1 + draw(grower, most > 3 && draw(grower, 2) ? 3 : most);
}

static int size_of(MPI_Datatype type)
{
    int bytes;
    MPI_Type_size(type, &bytes);
    return bytes;
}

static MPI_Aint extent_of(MPI_Datatype type)
{
    MPI_Aint lower, extent;
    MPI_Type_get_extent(type, &lower, &extent);
    return extent;
}

static void drop(struct grower *grower, MPI_Datatype type)
{
    if (type != grower->element)
        MPI_Type_free(&type);
}

/* Members that follow one another in memory, though not in the type. */
static MPI_Datatype join(struct grower *grower, const MPI_Datatype kinds[], int kind_count,
                         int room)
{
    MPI_Datatype types[MOST_MEMBERS], type;
    MPI_Aint offsets[MOST_MEMBERS], end = -8 * draw(grower, 5);
    int lengths[MOST_MEMBERS], count = 0, most = 1 + draw_count(grower, MOST_MEMBERS - 1);
    for (; count < most && room > 0; count++) {
        MPI_Datatype member = kinds[count < kind_count ? count : draw(grower, kind_count)];
        int length = count > 0 && draw(grower, 9) == 0
                         ? 0
                         : draw_count(grower, 1 + room / size_of(member) / (most - count));
        MPI_Aint lower, extent;
        MPI_Type_get_extent(member, &lower, &extent);
        int at = draw(grower, 4) ? count : draw(grower, count + 1);
        if (at < count)
            types[count] = types[at], offsets[count] = offsets[at], lengths[count] = lengths[at];
        types[at] = member, offsets[at] = end - lower, lengths[at] = length;
        end += length * extent + 8 * draw(grower, 3);
        room -= length * size_of(member);
    }
    if (kind_count == 1)
        MPI_Type_create_hindexed(count, lengths, offsets, kinds[0], &type);
    else
        MPI_Type_create_struct(count, lengths, offsets, types, &type);
    /* The libraries differ on the bounds of a type with empty blocks. */
    MPI_Aint first, span;
    MPI_Type_get_true_extent(type, &first, &span);
    return with_bounds(type, first, (span + 7) / 8 * 8);
}

/* Some of `old`, about `most` at the most. */
static MPI_Datatype repeat(struct grower *grower, MPI_Datatype old, int most)
{
    MPI_Datatype type;
    int rows = draw_count(grower, most), columns = draw_count(grower, most / rows);
    int spare = draw(grower, 2), order = draw(grower, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MPI_Aint step = columns * extent_of(old) + 8 * (1 + spare);
    switch (draw(grower, 5)) {
    case 0:
        MPI_Type_vector(rows, columns, columns + spare, old, &type);
        return type;
    case 1:
        MPI_Type_create_hvector(rows, columns, draw(grower, 2) ? step : -step, old, &type);
        return type;
    case 2:
        MPI_Type_create_subarray(2, (int[]){rows + spare, columns + 1}, (int[]){rows, columns},
                                 (int[]){spare, 1}, order, old, &type);
        break;
    case 3:
        MPI_Type_create_darray(2, draw(grower, 2), 2, (int[]){2 * rows + 1, columns},
                               (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_BLOCK},
                               (int[]){1 + spare, MPI_DISTRIBUTE_DFLT_DARG}, (int[]){2, 1}, order,
                               old, &type);
        break;
    default:
        return join(grower, &old, 1, most * size_of(old));
    }
    /* An array starts at 0, wherever its elements do. */
    MPI_Aint first, span;
    MPI_Type_get_true_extent(type, &first, &span);
    return with_bounds(type, first, (span + 7) / 8 * 8);
}

/* A type of roughly `room` bytes or fewer. */
static MPI_Datatype grow(struct grower *grower, int depth, int room)
{
    if (depth == 0 || room < 2 * size_of(grower->element))
        return grower->element;
    MPI_Datatype kinds[3], type;
    int count = draw(grower, 3) ? 1 : 2 + draw(grower, 2);
    for (int i = 0; i < count; i++)
        kinds[i] = grow(grower, i ? draw(grower, depth) : depth - 1, room / (2 + draw(grower, 6)));
    int most = room / size_of(kinds[0]);
    type = count > 1 ? join(grower, kinds, count, room) : repeat(grower, kinds[0], most + !most);
    for (int i = 0; i < count; i++)
        drop(grower, kinds[i]);
    return type;
}

#endif

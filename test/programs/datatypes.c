/* Derived datatypes at the origin, the target and the result. MPI_Pack and MPI_Unpack say where
 * the data belongs, and every byte around it must stay as it was. */
#include "buffers.h"
#include "random_types.h"

#include <malloc.h>

enum { WINDOW_BYTES = 8 * MIB };
enum call { PUT, GET, ADD, REPLACE, GET_AND_ADD, GET_AND_REPLACE, ATOMIC_GET, CALLS };

static MPI_Win win;
static char *mine;

static void issue(enum call call, const struct buffer *origin, const struct buffer *target,
                  const struct buffer *result)
{
    struct shape o = origin->shape, t = target->shape, r = result->shape;
    char *from = origin->memory + origin->start, *to = result->memory + result->start;
    MPI_Aint at = target->start;
    MPI_Op op = call == ADD || call == GET_AND_ADD ? MPI_SUM : MPI_REPLACE;
    if (call == PUT)
        RMA(next, MPI_Put(from, o.count, o.type, next, at, t.count, t.type, win));
    else if (call == GET)
        RMA(next, MPI_Get(to, r.count, r.type, next, at, t.count, t.type, win));
    else if (call == ADD || call == REPLACE)
        RMA(next, MPI_Accumulate(from, o.count, o.type, next, at, t.count, t.type, op, win));
    else
        RMA(next, MPI_Get_accumulate(from, o.count, o.type, to, r.count, r.type, next, at, t.count,
                                     t.type, call == ATOMIC_GET ? MPI_NO_OP : op, win));
}

/* With `free_early` the operation gets copies of the types, which go before it completes. */
static void trial(enum call call, struct shape o, struct shape t, struct shape r, bool free_early)
{
    describe("call %d, origin %s, target %s, result %s", call, o.name, t.name, r.name);
    struct buffer origin = buffer_for(o, ORIGIN, rank), result = buffer_for(r, RESULT, rank);
    struct buffer window = buffer_for(t, TARGET, rank), expected = buffer_for(r, RESULT, rank);
    CHECK(window.bytes <= WINDOW_BYTES);
    memcpy(mine, window.memory, window.bytes);

    struct buffer used[] = {origin, window, result};
    for (int i = 0; free_early && i < LENGTH(used); i++)
        MPI_Type_dup(used[i].shape.type, &used[i].shape.type);
    MPI_Win_fence(0, win);
    issue(call, &used[0], &used[1], &used[2]);
    for (int i = 0; free_early && i < LENGTH(used); i++)
        MPI_Type_free(&used[i].shape.type);
    /* This is apt to take over a handle, and memory, that was just freed. */
    MPI_Datatype successor = vector_of(3, 1, 7, MPI_CHAR);
    MPI_Win_fence(0, win);
    MPI_Type_free(&successor);

    if (call != GET && call != ATOMIC_GET)
        model(buffer_for(o, ORIGIN, previous), &window, call == ADD || call == GET_AND_ADD);
    if (call != PUT && call != ADD && call != REPLACE)
        model(buffer_for(t, TARGET, next), &expected, false);
    CHECK_BYTES(mine, window.memory, window.bytes);
    CHECK_BYTES(result.memory, expected.memory, result.bytes);
    free(origin.memory);
    free(result.memory);
    free(window.memory);
    free(expected.memory);
}

/* Each shape is the target of every call, from `partners` shapes at the origin. */
static void try_shapes(int groups, int partners, bool free_early)
{
    struct shape shapes[SHAPES];
    for (int i = 0; i < SHAPES; i++)
        shapes[i] = build_shape(i, groups);
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int t = 0; t < SHAPES; t++)
        for (enum call call = 0; call < CALLS; call++)
            for (int partner = 0; partner < partners; partner++) {
                int o = (t + call + partner) % SHAPES;
                trial(call, shapes[o], shapes[t], shapes[(o + 5) % SHAPES], free_early);
            }
    MPI_Win_free(&win);
    for (int i = 0; i < SHAPES; i++)
        free_shape(&shapes[i]);
}

static void every_pair(void)
{
    try_shapes(1, SHAPES, false);
}

/* Blocks that neither touch nor fall into a stride. */
static struct shape scattered(int blocks, int length)
{
    MPI_Datatype type;
    int *places = allocate(blocks * sizeof *places);
    for (int i = 0; i < blocks; i++)
        places[i] = i * (length + 7) + i * i % 7;
    MPI_Type_create_indexed_block(blocks, length, places, MPI_INT, &type);
    free(places);
    return (struct shape){committed(type), 1, "scattered"};
}

/* One message describes up to 256 blocks. */
static void around_the_block_limit(void)
{
    const int counts[] = {255, 256, 257, 512, 513};
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int i = 0; i < LENGTH(counts); i++)
        for (int length = 1; length <= 400; length *= 20) {
            struct shape blocks = scattered(counts[i], length);
            struct shape plain = {MPI_INT, counts[i] * length, "ints"};
            for (enum call call = 0; call < CALLS; call++) {
                trial(call, plain, blocks, plain, false);
                trial(call, blocks, blocks, blocks, false);
            }
            free_shape(&blocks);
        }
    MPI_Win_free(&win);
}

static void beyond_an_inline_payload(void)
{
    try_shapes(256, 2, false);
}

static void several_chunks(void)
{
    try_shapes(11000, 1, false);
}

static void freed_while_pending(void)
{
    try_shapes(2, 1, true);
    try_shapes(512, 1, true);
}

/* A layout that is remembered by its handle must be forgotten with it. */
static void reused_handles(void)
{
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int i = 0; i < 4 * SHAPES; i++) {
        struct shape shape = build_shape(i % SHAPES, 1 + i / SHAPES);
        trial(GET_AND_ADD, shape, shape, shape, false);
        free_shape(&shape);
    }
    MPI_Win_free(&win);
}

static struct shape record(int count, const MPI_Aint offsets[4], MPI_Aint extent)
{
    MPI_Datatype type, fields[] = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT_INT, MPI_SHORT};
    MPI_Type_create_struct(4, (int[]){3, 1, 2, 1}, offsets, fields, &type);
    return (struct shape){committed(with_bounds(type, 0, extent)), count, "record"};
}

/* Put and get take any mix of elements. Records of 25 bytes straddle every chunk's end. */
static void mixed_elements(void)
{
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int count = 1; count <= 40000; count *= 200) {
        struct shape padded = record(count, (MPI_Aint[]){0, 8, 16, 34}, 40);
        struct shape shuffled = record(count, (MPI_Aint[]){26, 16, 0, 24}, 32);
        trial(PUT, padded, shuffled, padded, false);
        trial(GET, shuffled, padded, shuffled, false);
        free_shape(&padded);
        free_shape(&shuffled);
    }
    MPI_Win_free(&win);
}

/* The pair types are the only predefined ones with holes. */
static void pairs_with_holes(void)
{
    const MPI_Datatype pairs[] = {MPI_SHORT_INT, MPI_LONG_INT, MPI_DOUBLE_INT};
    const enum call calls[] = {PUT, GET, REPLACE, GET_AND_REPLACE, ATOMIC_GET};
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int p = 0; p < LENGTH(pairs); p++)
        for (int blocks = 5; blocks <= 25000; blocks *= 5000) {
            struct shape plain = {pairs[p], 2 * blocks, "pairs"};
            struct shape strided = {vector_of(blocks, 2, 3, pairs[p]), 1, "vector of pairs"};
            for (int c = 0; c < LENGTH(calls); c++) {
                trial(calls[c], plain, strided, plain, false);
                trial(calls[c], strided, plain, strided, false);
            }
            free_shape(&strided);
        }
    MPI_Win_free(&win);
}

static void absolute_addresses(void)
{
    long *longs = window_of_longs(512, &win), first = 10 + rank, second = 20 + rank;
    MPI_Aint addresses[2];
    MPI_Datatype type;
    MPI_Get_address(&second, &addresses[0]);
    MPI_Get_address(&first, &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses, MPI_LONG, &type);
    MPI_Type_commit(&type);

    MPI_Win_fence(0, win);
    RMA(next, MPI_Put(MPI_BOTTOM, 1, type, next, 0, 2, MPI_LONG, win));
    MPI_Win_fence(0, win);
    CHECK(longs[0] == 20 + previous && longs[1] == 10 + previous);
    RMA(rank, MPI_Get(MPI_BOTTOM, 1, type, rank, 0, 2, MPI_LONG, win));
    MPI_Win_fence(0, win);
    CHECK(first == 10 + previous && second == 20 + previous);
    MPI_Type_free(&type);
    MPI_Win_free(&win);
}

/* A type that is only read may name a place twice. */
static void repeated_source(void)
{
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    struct shape repeats = {vector_of(12, 2, 0, MPI_INT), 1, "zero stride"};
    struct shape plain = build_shape(0, 1);
    trial(PUT, repeats, plain, plain, false);
    trial(ADD, repeats, plain, plain, false);
    trial(GET, plain, repeats, plain, false);
    free_shape(&repeats);
    MPI_Win_free(&win);
}

/* As origin, target and result, against itself and against plain elements. */
static void try_everywhere(struct shape shape, MPI_Datatype element, enum call call)
{
    struct shape plain = {element, packed_bytes(shape) / size_of(element), "plain"};
    trial(call, plain, shape, plain, false);
    trial(call, shape, plain, shape, true);
    trial(call, shape, shape, shape, false);
}

static void random_nesting(void)
{
    int seeds = *argument ? (int)numeric_argument() : 42;
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int seed = 0; seed < seeds; seed++) {
        enum call call = seed % CALLS;
        bool has_hole = seed % 5 == 0 && call != ADD && call != GET_AND_ADD;
        struct grower grower = {seed, has_hole ? MPI_SHORT_INT : MPI_INT};
        char name[32];
        snprintf(name, sizeof name, "seed %d", seed);
        MPI_Datatype type = grow(&grower, 2 + seed % 6, seed % 4 ? 40 * KIB : 600 * KIB);
        struct shape shape = {committed(type), 1 + draw(&grower, 3), name};
        try_everywhere(shape, grower.element, call);
        free_shape(&shape);
    }
    MPI_Win_free(&win);
}

/* `inner`, which it takes over, and an int beyond it. */
static MPI_Datatype with_one_more(MPI_Datatype inner)
{
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, extent_of(inner) + INT},
                           (MPI_Datatype[]){inner, MPI_INT}, &type);
    MPI_Type_free(&inner);
    return type;
}

/* Each level has two of the one before, with a gap that no other level continues. */
static MPI_Datatype doubled(MPI_Datatype type, int levels, bool by_struct)
{
    for (int level = 0; level < levels; level++) {
        MPI_Datatype inner = type;
        MPI_Aint step = extent_of(inner) + (1 + level) * INT;
        if (by_struct)
            MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){step, 0},
                                   (MPI_Datatype[]){inner, inner}, &type);
        else
            MPI_Type_create_hvector(2, 1, step, inner, &type);
        MPI_Type_free(&inner);
    }
    return type;
}

static void deep_nesting(void)
{
    MPI_Datatype chain = vector_of(300, 1, 2, MPI_INT);
    for (int level = 0; level < 100; level++)
        chain = with_one_more(chain);
    struct shape shapes[] = {
        {committed(chain), 3, "chain"},
        {committed(doubled(vector_of(200, 1, 2, MPI_INT), 9, false)), 1, "ten dimensions"},
        {committed(doubled(vector_of(20, 1, 2, MPI_INT), 8, true)), 2, "doubled structs"},
    };
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    for (int i = 0; i < LENGTH(shapes); i++) {
        try_everywhere(shapes[i], MPI_INT, PUT);
        try_everywhere(shapes[i], MPI_INT, GET_AND_ADD);
        free_shape(&shapes[i]);
    }
    MPI_Win_free(&win);
}

/* The suite counts the messages of this one. */
static void struct_of_a_long_vector(void)
{
    struct shape shape = {committed(with_one_more(vector_of(250000, 1, 2, MPI_INT))), 2, "struct"};
    mine = window_on(MPI_COMM_WORLD, WINDOW_BYTES, 1, &win);
    trial(PUT, shape, shape, shape, false);
    trial(GET_AND_ADD, shape, shape, shape, false);
    free_shape(&shape);
    MPI_Win_free(&win);
}

static MPI_Datatype indexed_vectors(void)
{
    MPI_Datatype type, vector = vector_of(1 << 28, 1, 2, MPI_INT);
    MPI_Type_indexed(3, (int[]){1, 2, 1}, (int[]){0, 2, 5}, vector, &type);
    MPI_Type_free(&vector);
    return type;
}

/* Its last blocks are cut short. */
static MPI_Datatype uneven_darray(void)
{
    MPI_Datatype type;
    MPI_Type_create_darray(4, 0, 2, (int[]){60001, 60001},
                           (int[]){MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_CYCLIC}, (int[]){2, 2},
                           (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &type);
    return type;
}

static MPI_Datatype one_list_many_times(void)
{
    enum { USES = 300 };
    MPI_Datatype list = scattered(1000, 1).type, types[USES], type;
    MPI_Aint offsets[USES];
    int lengths[USES];
    for (int i = 0; i < USES; i++) {
        types[i] = i % 2 ? MPI_INT : list;
        offsets[i] = i * extent_of(list);
        lengths[i] = 1;
    }
    MPI_Type_create_struct(USES, lengths, offsets, types, &type);
    MPI_Type_free(&list);
    return type;
}

static long heap_in_use(void)
{
    struct mallinfo2 heap = mallinfo2();
    return (long)(heap.uordblks + heap.hblkhd);
}

/* The types are far too large to fill, so each is the result of a get of its first int. */
static void memory_follows_the_description(void)
{
    MPI_Datatype types[] = {
        with_one_more(vector_of(1 << 29, 1, 2, MPI_INT)),
        indexed_vectors(),
        uneven_darray(),
        doubled(vector_of(1 << 22, 1, 2, MPI_INT), 10, false),
        one_list_many_times(),
    };
    int *ints = window_on(MPI_COMM_WORLD, INT, 1, &win);
    MPI_Win_lock_all(0, win);
    *ints = 100 + rank;
    settle(win);
    for (int i = 0; i < LENGTH(types); i++) {
        int first = 0;
        describe("type %d", i);
        MPI_Type_commit(&types[i]);
        long before = heap_in_use();
        RMA(next, MPI_Get(&first, 1, types[i], next, 0, 1, MPI_INT, win));
        MPI_Win_flush(next, win);
        CHECK_EQUAL(first, 100 + next);
        CHECK(heap_in_use() - before < MIB);
        MPI_Type_free(&types[i]);
    }
    unlock_and_free(&win);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(every_pair), CASE(around_the_block_limit),
                     CASE(beyond_an_inline_payload), CASE(several_chunks),
                     CASE(freed_while_pending), CASE(reused_handles), CASE(mixed_elements),
                     CASE(pairs_with_holes), CASE(absolute_addresses), CASE(repeated_source),
                     CASE(random_nesting), CASE(deep_nesting), CASE(struct_of_a_long_vector),
                     CASE(memory_follows_the_description));
}

/* Rank 0 uses indexed types with long lists on the last rank, each many times. */
#include "last_rank.h"

enum { MOST_TYPES = 7, MOST_BLOCKS = 20000 };

static long model[LONGS];
static uint64_t state = 1;

struct shape {
    MPI_Datatype type;
    int blocks, length;
    int places[MOST_BLOCKS];
};

static long below(long limit)
{
    return (long)(random_next(&state) % limit);
}

/* No two blocks touch, and they are not in order. */
static void make_shape(struct shape *shape, int blocks, int length)
{
    *shape = (struct shape){.blocks = blocks, .length = length};
    for (int i = 0; i < blocks; i++) {
        long other = below(i + 1);
        shape->places[i] = shape->places[other];
        shape->places[other] = i * (length + 1);
    }
    MPI_Type_create_indexed_block(blocks, length, shape->places, MPI_LONG, &shape->type);
    MPI_Type_commit(&shape->type);
}

/* Returns the origin's buffer. */
static long *add_with(const struct shape *shape)
{
    int count = shape->blocks * shape->length;
    long start = below(100), *values = longs_of(count, 0);
    for (int i = 0; i < count; i++)
        model[start + shape->places[i / shape->length] + i % shape->length] += values[i] =
            below(1000);
    RMA(last,
        MPI_Accumulate(values, count, MPI_LONG, last, place(start), 1, shape->type, MPI_SUM, win));
    return values;
}

static void check_with(const struct shape *shape)
{
    int count = shape->blocks * shape->length;
    long *values = longs_of(count, -1), *expected = longs_of(count, 0);
    for (int i = 0; i < count; i++)
        expected[i] = model[shape->places[i / shape->length] + i % shape->length];
    RMA(last, MPI_Get(values, count, MPI_LONG, last, place(0), 1, shape->type, win));
    MPI_Win_flush(last, win);
    CHECK_BYTES(values, expected, count * sizeof *values);
    free(values);
    free(expected);
}

static void work_on_last(void (*work)(void))
{
    open_window();
    MPI_Win_lock_all(0, win);
    if (rank == 0)
        work();
    MPI_Barrier(MPI_COMM_WORLD);
    close_against_model(model);
}

/* A list leaves with its third use. No flush waits for the ghost to shelve it, and until then
 * operations carry their own. MPI_Win_lock_all waits for every answer. */
static void await_shelf(void)
{
    MPI_Win_unlock_all(win);
    MPI_Win_lock_all(0, win);
}

static void use_one_type(void)
{
    static struct shape shape;
    make_shape(&shape, 4096, 1);
    for (int round = 0; round < 100; round++) {
        long *values = add_with(&shape);
        check_with(&shape);
        free(values);
        if (round == 1)
            await_shelf();
    }
    MPI_Type_free(&shape.type);
}

static void one_type(void)
{
    work_on_last(use_one_type);
}

/* More than an origin keeps track of. Lists grow, are replaced while their operations are under
 * way, and some span two messages or fit no shelf. */
static void use_many_types(void)
{
    static const int blocks[] = {257, 300, 600, 5000, 9000, MOST_BLOCKS};
    static struct shape shapes[MOST_TYPES];
    enum { BURST = 24 };
    for (int round = 0; round < 16; round++) {
        struct shape *shape = &shapes[round % MOST_TYPES];
        long *values[BURST];
        if (round >= MOST_TYPES)
            MPI_Type_free(&shape->type);
        int count = blocks[below(LENGTH(blocks))];
        make_shape(shape, count, count == 9000 ? 4 : 1);
        for (int i = 0; i < BURST; i++) {
            values[i] = add_with(shape);
            if (i % 4 == 3)
                shape = &shapes[below(round < MOST_TYPES ? round + 1 : MOST_TYPES)];
            if (below(8) == 0)
                check_with(shape);
        }
        MPI_Win_flush(last, win);
        for (int i = 0; i < BURST; i++)
            free(values[i]);
    }
    for (int i = 0; i < MOST_TYPES; i++)
        MPI_Type_free(&shapes[i].type);
}

static void many_types(void)
{
    work_on_last(use_many_types);
}

/* Between them the origins want more room than the target has. */
static void the_shelves_fill_up(void)
{
    enum { BLOCKS = 9000, TYPES = 4, ROUNDS = 5 };
    static struct shape shape;
    long *ones = longs_of(BLOCKS, 1);
    open_window();
    MPI_Win_lock_all(0, win);
    for (int i = 0; i < TYPES; i++) {
        make_shape(&shape, BLOCKS, 1);
        for (int round = 0; round < ROUNDS; round++) {
            RMA(last, MPI_Accumulate(ones, BLOCKS, MPI_LONG, last, place(0), 1, shape.type, MPI_SUM,
                                     win));
            MPI_Win_flush(last, win);
            if (round == 2)
                await_shelf();
        }
        MPI_Type_free(&shape.type);
    }
    settle(win);
    for (int i = 0; rank == last && i < 2 * BLOCKS; i++)
        CHECK_EQUAL(mine[i], i % 2 ? 0 : size * TYPES * ROUNDS);
    MPI_Win_unlock_all(win);
    close_window();
    free(ones);
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(one_type), CASE(many_types),
                     CASE(the_shelves_fill_up));
}

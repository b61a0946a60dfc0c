/* A Global Arrays program in NWChem's manner: a shared counter deals out the tiles of a matrix
 * product, and each is fetched, multiplied and accumulated. */
#include "harness.h"

#include <ga.h>
#include <macdecls.h>

enum { N = 120, TILE = 40, TILES = N / TILE };

/* Small integers, so that the product is exact in any order. */
static double entry(int matrix, int row, int column)
{
    return (row * (3 + matrix) + column * 7) % 11 - 5;
}

static int new_matrix(char *name)
{
    int array = NGA_Create(C_DBL, 2, (int[]){N, N}, name, NULL);
    GA_Zero(array);
    return array;
}

/* Rows are dealt out in turn, so most go to another rank's memory. */
static void fill(int array, int matrix)
{
    double values[N];
    for (int row = rank; row < N; row += size) {
        for (int column = 0; column < N; column++)
            values[column] = entry(matrix, row, column);
        NGA_Put(array, (int[]){row, 0}, (int[]){row, N - 1}, values, (int[]){N});
    }
}

struct tile {
    int low[2], high[2];
    double values[TILE][TILE];
};

static struct tile tile_at(int row, int column)
{
    return (struct tile){.low = {row * TILE, column * TILE},
                         .high = {(row + 1) * TILE - 1, (column + 1) * TILE - 1}};
}

static void multiply_tiles(int a, int b, int c, int task)
{
    int row = task / TILES / TILES, inner = task / TILES % TILES, column = task % TILES;
    struct tile left = tile_at(row, inner), right = tile_at(inner, column),
                sum = tile_at(row, column);
    int stride = TILE;
    double scale = 2;
    ga_nbhdl_t handle;
    NGA_NbGet(a, left.low, left.high, left.values, &stride, &handle);
    NGA_Get(b, right.low, right.high, right.values, &stride);
    NGA_NbWait(&handle);
    for (int i = 0; i < TILE; i++)
        for (int k = 0; k < TILE; k++)
            for (int j = 0; j < TILE; j++)
                sum.values[i][j] += left.values[i][k] * right.values[k][j];
    NGA_Acc(c, sum.low, sum.high, sum.values, &stride, &scale);
}

static double expected(int row, int column)
{
    double sum = 0;
    for (int k = 0; k < N; k++)
        sum += 2 * entry(0, row, k) * entry(1, k, column);
    return sum;
}

static void check_product(int c)
{
    static double product[N][N];
    NGA_Get(c, (int[]){0, 0}, (int[]){N - 1, N - 1}, product, (int[]){N});
    for (int row = 0; row < N; row++)
        for (int column = 0; column < N; column++)
            CHECK(product[row][column] == expected(row, column));

    int places[N][2], *subscripts[N];
    double gathered[N];
    for (int i = 0; i < N; i++) {
        places[i][0] = i;
        places[i][1] = i * 7 % N;
        subscripts[i] = places[i];
    }
    NGA_Gather(c, gathered, subscripts, N);
    for (int i = 0; i < N; i++)
        CHECK(gathered[i] == expected(i, i * 7 % N));
}

static void tiled_product(void)
{
    GA_Initialize();
    CHECK(MA_init(C_DBL, MIB, MIB));
    CHECK(GA_Nnodes() == size && GA_Nodeid() == rank);
    int a = new_matrix("a"), b = new_matrix("b"), c = new_matrix("c");
    int counter = NGA_Create(C_LONG, 1, (int[]){1}, "counter", NULL);
    GA_Zero(counter);
    fill(a, 0);
    fill(b, 1);
    GA_Sync();
    for (long task; (task = NGA_Read_inc(counter, (int[]){0}, 1)) < TILES * TILES * TILES;)
        multiply_tiles(a, b, c, task);
    GA_Sync();
    check_product(c);
    GA_Destroy(counter);
    GA_Destroy(c);
    GA_Destroy(b);
    GA_Destroy(a);
    GA_Terminate();
}

int main(int argc, char **argv)
{
    return RUN_CASES(MPI_THREAD_SINGLE, CASE(tiled_product));
}

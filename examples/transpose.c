/* Measures how far a matrix is from symmetric. The ghosts transpose it while the ranks sum its
 * squares, and add up those sums while the ranks compare it with its transpose. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <wraith.h>

/* A rank holds one row of square tiles. */
enum { SIDE = 8, CELLS = SIDE * SIDE };
typedef double tile[SIDE][SIDE];

enum { TRANSPOSED, NORM, ASYMMETRY, COUNTERS };

struct results {
    double norm, asymmetry; /* squared */
    tile column[];
};

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    struct results *results;
    MPI_Win win;
    MPI_Aint bytes = (MPI_Aint)(sizeof *results + size * sizeof(tile));
    MPI_Win_allocate(bytes, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &results, &win);
    wraith_win_set_counters(win, COUNTERS);

    tile *row = malloc(size * sizeof(tile));
    for (int t = 0; t < size; t++)
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                row[t][i][j] = (rank * SIDE + i) + 2 * (t * SIDE + j);
    wraith_alltoall_counted(row, CELLS, MPI_DOUBLE, 2, TRANSPOSED, win);

    double sum = 0;
    for (int t = 0; t < size; t++)
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                sum += pow(row[t][i][j], 2);
    wraith_allreduce_counted(&sum, 1, MPI_DOUBLE, MPI_SUM, 0, NORM, win);

    sum = 0;
    wraith_counter_wait(win, TRANSPOSED, 1);
    for (int t = 0; t < size; t++)
        for (int i = 0; i < SIDE; i++)
            for (int j = 0; j < SIDE; j++)
                sum += pow(row[t][i][j] - results->column[t][j][i], 2);
    wraith_allreduce_counted(&sum, 1, MPI_DOUBLE, MPI_SUM, 1, ASYMMETRY, win);

    wraith_counter_wait(win, NORM, 1);
    wraith_counter_wait(win, ASYMMETRY, 1);
    double n = size * SIDE;
    if (rank == 0)
        printf("asymmetry %.12f, in theory %.12f\n", sqrt(results->asymmetry / results->norm),
               sqrt((n + 1) / (16 * n - 11)));

    free(row);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}

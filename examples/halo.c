/* Heat flow on a periodic plate that is cut into strips. Channels write each strip's edges straight
 * into its neighbours' halos, and counters say when they have landed: no fence, lock or flush. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <wraith.h>

enum { ROWS = 16, COLUMNS = 64, STEPS = 100 };
enum { FROM_ABOVE, FROM_BELOW, COUNTERS };

/* Rows 0 and ROWS + 1 are the halos. */
typedef double strip[ROWS + 2][COLUMNS];

static void relax(strip now, strip next, int row)
{
    for (int x = 0; x < COLUMNS; x++)
        next[row][x] = (now[row][x] + now[row - 1][x] + now[row + 1][x] +
                        now[row][(x + 1) % COLUMNS] + now[row][(x + COLUMNS - 1) % COLUMNS]) /
                       5;
}

static wraith_channel connect(const double *edge, int rank, int copy, int row, int counter,
                              MPI_Win win)
{
    wraith_channel channel;
    MPI_Aint displacement = (copy * (ROWS + 2) + row) * COLUMNS;
    wraith_put_init(edge, COLUMNS, MPI_DOUBLE, 1, &rank, &displacement, COLUMNS, MPI_DOUBLE,
                    &counter, win, &channel);
    return channel;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* A neighbour is at most one step ahead, so two copies keep its writes from what we read. */
    strip *heat;
    MPI_Win win;
    MPI_Win_allocate(2 * sizeof(strip), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &heat, &win);
    wraith_win_set_counters(win, COUNTERS);

    wraith_channel edges[2][2];
    int above = (rank + size - 1) % size, below = (rank + 1) % size;
    for (int copy = 0; copy < 2; copy++) {
        edges[copy][0] = connect(heat[copy][1], above, copy, ROWS + 1, FROM_BELOW, win);
        edges[copy][1] = connect(heat[copy][ROWS], below, copy, 0, FROM_ABOVE, win);
    }

    double wave = 2 * acos(-1) / (size * ROWS);
    for (int row = 1; row <= ROWS; row++)
        for (int x = 0; x < COLUMNS; x++)
            heat[0][row][x] = cos(wave * (rank * ROWS + row - 1));

    for (int step = 0; step < STEPS; step++) {
        int now = step % 2, next = 1 - now;
        wraith_channel_startall(2, edges[now]);
        for (int row = 2; row < ROWS; row++)
            relax(heat[now], heat[next], row);
        wraith_counter_wait(win, FROM_ABOVE, step + 1);
        relax(heat[now], heat[next], 1);
        wraith_counter_wait(win, FROM_BELOW, step + 1);
        relax(heat[now], heat[next], ROWS);
    }
    if (rank == 0)
        printf("amplitude %.12f, in theory %.12f\n", heat[STEPS % 2][1][0],
               pow((3 + 2 * cos(wave)) / 5, STEPS));

    for (int copy = 0; copy < 2; copy++)
        for (int side = 0; side < 2; side++)
            wraith_channel_free(&edges[copy][side]);
    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}

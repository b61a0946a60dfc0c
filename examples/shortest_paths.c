/* Floyd and Warshall's shortest paths, with the rows dealt out in turn. The owner of each pivot row
 * multicasts it, so it crosses the network once for each node, and no rank waits for a slower one
 * unless it needs that rank's row. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <wraith.h>

enum { TOWNS = 96 };

static int distance[TOWNS][TOWNS];

/* The towns lie on a ring road. */
static void build_roads(int town)
{
    for (int other = 0; other < TOWNS; other++)
        distance[town][other] = TOWNS;
    distance[town][town] = 0;
    distance[town][(town + 1) % TOWNS] = distance[town][(town + TOWNS - 1) % TOWNS] = 1;
}

/* Each pivot has its own row of the window and its own counter. */
static void publish(int pivot, int size, MPI_Win win)
{
    int *ranks = malloc(size * sizeof *ranks), *counters = malloc(size * sizeof *counters);
    MPI_Aint *displacements = malloc(size * sizeof *displacements);
    for (int rank = 0; rank < size; rank++) {
        ranks[rank] = rank;
        displacements[rank] = pivot * TOWNS;
        counters[rank] = pivot;
    }
    wraith_put_multicast(distance[pivot], TOWNS, MPI_INT, size, ranks, displacements, TOWNS,
                         MPI_INT, counters, win);
    free(displacements);
    free(counters);
    free(ranks);
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    int(*pivots)[TOWNS];
    MPI_Win win;
    MPI_Win_allocate(sizeof distance, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &pivots, &win);
    wraith_win_set_counters(win, TOWNS);
    for (int town = rank; town < TOWNS; town += size)
        build_roads(town);

    for (int pivot = 0; pivot < TOWNS; pivot++) {
        if (pivot % size == rank)
            publish(pivot, size, win);
        wraith_counter_wait(win, pivot, 1);
        for (int town = rank; town < TOWNS; town += size)
            for (int other = 0; other < TOWNS; other++)
                if (distance[town][pivot] + pivots[pivot][other] < distance[town][other])
                    distance[town][other] = distance[town][pivot] + pivots[pivot][other];
    }

    int own = 0, total;
    for (int town = rank; town < TOWNS; town += size)
        for (int other = 0; other < TOWNS; other++)
            own += distance[town][other];
    MPI_Reduce(&own, &total, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("mean distance %.6f, in theory %.6f\n", (double)total / TOWNS / TOWNS, TOWNS / 4.0);

    MPI_Win_free(&win);
    MPI_Finalize();
    return 0;
}

/* Prints the library's version and the size of the world. Valid as C and as C++. */
#include <mpi.h>
#include <stdio.h>
#include <wraith.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        printf("version %s ranks %d\n", wraith_version(), size);
    MPI_Finalize();
    return 0;
}

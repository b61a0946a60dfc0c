/* Starts as most libraries do, by taking a communicator of its own. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Comm own;
    MPI_Init(&argc, &argv);
    MPI_Comm_dup(MPI_COMM_WORLD, &own);
    MPI_Barrier(own);
    MPI_Comm_free(&own);
    MPI_Finalize();
    return 0;
}

/* Starts as most libraries do, by taking a communicator of its own. */
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Comm own;
    MPI_Init(&argc, &argv);
    /* On MPICH, only this form matches the duplication that Wraith starts with. */
    MPI_Request request;
    MPI_Comm_idup(MPI_COMM_WORLD, &own, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(own);
    MPI_Comm_free(&own);
    MPI_Finalize();
    return 0;
}

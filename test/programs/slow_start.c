/* Preloaded, it holds process 1 back between the MPI library's start and Wraith's. */
#include <dlfcn.h>
#include <mpi.h>
#include <unistd.h>

int PMPI_Comm_idup(MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request)
{
    int rank;
    MPI_Comm_rank(comm, &rank);
    if (comm == MPI_COMM_WORLD && rank == 1)
        usleep(400000);
    return ((__typeof__(&PMPI_Comm_idup))dlsym(RTLD_NEXT, __func__))(comm, newcomm, request);
}

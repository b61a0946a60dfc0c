// An error handler throws through the MPI library. Rank 1's receive must then still advance while
// it stays out of MPI, until rank 0 has made the file.
#include <fstream>
#include <mpi.h>
#include <unistd.h>

static void throw_code(MPI_Comm *, int *code, ...)
{
    throw *code;
}

int main(int argc, char **argv)
{
    int rank, message = 0;
    MPI_Errhandler handler;
    MPI_Request request;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_errhandler(throw_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    try {
        MPI_Send(&message, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);
        return 1;
    } catch (int) {
    }
    if (rank == 1)
        MPI_Irecv(&message, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        usleep(10000);
        MPI_Ssend(&message, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        std::ofstream("sent");
    } else {
        while (access("sent", F_OK) != 0)
            usleep(1000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return MPI_Finalize();
}

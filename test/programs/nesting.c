/* nesting NAME [COMMAND]: rank 0 prints the name and the number of ranks, and runs the command. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        dprintf(STDOUT_FILENO, "%s has %d\n", argv[1], size);
    MPI_Finalize();
    /* After the end, the job's own files are there to be overwritten. */
    /* NOLINTNEXTLINE(cert-env33-c) */
    return rank == 0 && argc > 2 && system(argv[2]) != 0;
}

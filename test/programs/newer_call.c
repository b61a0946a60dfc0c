/* Gives the world to a function that MPI-4.1 has added. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    dprintf(STDOUT_FILENO, "started\n");
#if MPI_VERSION * 100 + MPI_SUBVERSION >= 401
    static char buffer[4096];
    MPI_Comm_attach_buffer(MPI_COMM_WORLD, buffer, sizeof buffer);
    dprintf(STDOUT_FILENO, "attached\n");
#endif
    MPI_Finalize();
    return 0;
}

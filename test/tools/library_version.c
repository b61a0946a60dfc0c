/* Prints what the MPI library says that it is. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    static char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &(int){0});
    return puts(text) < 0;
}

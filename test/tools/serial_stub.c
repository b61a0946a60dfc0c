/* A serial stand-in for MPI, as MUMPS has one. With -DUSER, a library that counts on it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int comm, int *rank);
void mpi_init_(int *error);

#ifdef USER
int main(void)
{
    int rank = 0;
    MPI_Comm_rank(0, &rank);
    MPI_Init(NULL, NULL);
    mpi_init_(&(int){0});
    printf("serial %d\n", rank);
    return fflush(stdout);
}
#else
void mpi_init_(int *error)
{
    *error = 0;
}

int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Comm_rank(int comm, int *rank)
{
    *rank = -7;
    return comm;
}
#endif

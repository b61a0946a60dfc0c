/* A serial stand-in for MPI, as MUMPS has one. With -DUSER, a library that counts on it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(int comm, int *rank);

#ifdef USER
int main(void)
{
    int rank = 0;
    MPI_Comm_rank(0, &rank);
    MPI_Init(NULL, NULL);
    printf("serial %d\n", rank);
    return fflush(stdout);
}
#else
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

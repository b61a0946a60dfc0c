/* Prints all that MPI tells of the thread level. The argument is the level to ask for, from 0
 * to 3, or "none".
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef IMPORTS_MPI_ADDRESS
/* Open MPI keeps it for old programs, and no longer declares it. */
int old_address(void *location, MPI_Aint *address) __asm__("MPI_Address");
int (*const kept)(void *, MPI_Aint *) = old_address;
#endif

static const int levels[] = {MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED,
                             MPI_THREAD_MULTIPLE};

static int number_of(int level)
{
    int number = 3;
    while (number >= 0 && levels[number] != level)
        number--;
    return number;
}

int main(int argc, char **argv)
{
    int provided = -1, queried, is_main, found, rank;
    char text[64] = "";
    if (argv[1][0] == 'n')
        MPI_Init(&argc, &argv);
    else
        MPI_Init_thread(&argc, &argv, levels[strtol(argv[1], NULL, 10)], &provided);
    MPI_Query_thread(&queried);
    MPI_Is_thread_main(&is_main);
    MPI_Info_get(MPI_INFO_ENV, "thread_level", sizeof text - 1, text, &found);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        printf("provided %d, queried %d, main %d, info '%s'\n", number_of(provided),
               number_of(queried), is_main, text);
    return MPI_Finalize();
}

/* Leaves MPI_Finalize to an exit handler that is older than MPI_Init, or to the destructor of a
 * library, which is this file too. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void finalize(void)
{
    MPI_Finalize();
}

__attribute__((destructor)) static void finalize_in_the_library(void)
{
    Dl_info self;
    int started, ended;
    dladdr((void *)finalize, &self);
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    const char *preloaded = getenv("LD_PRELOAD");
    if (started && !ended && preloaded && strstr(preloaded, self.dli_fname))
        finalize();
}

int main(int argc, char **argv)
{
    if (strcmp(argv[1], "atexit") == 0)
        atexit(finalize);
    MPI_Init(&argc, &argv);
    return 0;
}

/* Opens the MPI library that it is given, as an interpreter would, and starts and ends it. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *mpi = argc == 2 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    return !mpi || ((int (*)(int *, char ***))dlsym(mpi, "MPI_Init"))(NULL, NULL) != 0 ||
           ((int (*)(void))dlsym(mpi, "MPI_Finalize"))() != 0;
}

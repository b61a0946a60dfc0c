/* Loads bindings.F90 as an interpreter would: privately, and while the program runs. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void call(void *library, const char *name)
{
    ((void (*)(void))dlsym(library, name))();
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s LIBRARY before_init|after_init\n", argv[0]);
        return 2;
    }
    int after_init = strcmp(argv[2], "after_init") == 0;
    if (after_init)
        MPI_Init(NULL, NULL);
    void *library = dlopen(argv[1], RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    if (!after_init)
        call(library, "fortran_start");
    call(library, "fortran_run");
    return 0;
}

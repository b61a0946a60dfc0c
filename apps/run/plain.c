/* What `wraith-run --plain` preloads in place of Wraith. It only looks, after MPI_Init, whether the
 * processes have become one job. The program may be of any MPI, so this includes no mpi.h. */
#include "job/launch.h"

#include <dlfcn.h>
#include <link.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { STANDARD_WORLD = 0x101, MPICH_WORLD = 0x44000000, MOST_LIBRARIES = 16 };

struct paths {
    const char *list[MOST_LIBRARIES];
    int count;
};

static int note_if_of_mpi(struct dl_phdr_info *library, size_t size, void *state)
{
    (void)size;
    struct paths *paths = state;
    if (strstr(library->dlpi_name, "/libmpi") && paths->count < MOST_LIBRARIES)
        paths->list[paths->count++] = library->dlpi_name;
    return 0;
}

/* An interpreter may have loaded MPI privately, out of reach of `scope`. */
static void *find(void *scope, const char *name)
{
    struct paths paths = {0};
    void *address = dlsym(scope, name);
    if (!address)
        dl_iterate_phdr(note_if_of_mpi, &paths);
    for (int i = 0; i < paths.count && !address; i++) {
        void *library = dlopen(paths.list[i], RTLD_LAZY | RTLD_NOLOAD);
        address = library ? dlsym(library, name) : NULL;
    }
    return address;
}

/* Returns 0 if MPI has not started, or is of a family that we do not know. */
static int size_of_world(void)
{
    int (*has_started)(int *) = (int (*)(int *))find(RTLD_NEXT, "PMPI_Initialized");
    int (*size_of)(intptr_t, int *) = (int (*)(intptr_t, int *))find(RTLD_NEXT, "PMPI_Comm_size");
    int started = 0, size = 0;
    Dl_info library;
    if (!has_started || has_started(&started) != 0 || !started || !size_of ||
        !dladdr(find(RTLD_NEXT, "PMPI_Wtime"), &library))
        return 0;
    intptr_t world = (intptr_t)find(RTLD_DEFAULT, "ompi_mpi_comm_world");
    if (strstr(library.dli_fname, "/libmpi_abi."))
        world = STANDARD_WORLD;
    else if (!world && find(RTLD_NEXT, "MPIR_Dup_fn"))
        world = MPICH_WORLD;
    return world && size_of(world, &size) == 0 ? size : 0;
}

/* Returns WRAITH_LAUNCH from a field on, counting from 0. */
static const char *launch_field(int field)
{
    const char *text = getenv("WRAITH_LAUNCH");
    for (; text && field > 0; field--) {
        text = strchr(text, ':');
        text = text ? text + 1 : NULL;
    }
    return text ? text : "";
}

/* No form of MPI_Init has more than four arguments, and each of those travels in a register. */
typedef int start(intptr_t, intptr_t, intptr_t, intptr_t);

static int start_and_look(const char *name, const intptr_t arguments[4])
{
    start *next = (start *)find(RTLD_NEXT, name);
    if (!next) {
        fprintf(stderr, "wraith-run: the program calls %s, but has loaded no MPI.\n", name);
        _exit(EXIT_FAILURE);
    }
    int processes = (int)strtol(launch_field(1), NULL, 10);
    bool is_direct = strtol(launch_field(3), NULL, 10) == getpid();
    bool is_as_seen = launch_is_as_seen(launch_field(4));
    int error = next(arguments[0], arguments[1], arguments[2], arguments[3]);
    int size = processes ? size_of_world() : 0;
    dlerror();
    /* A rank's own jobs are not to be judged by it. */
    unsetenv("WRAITH_LAUNCH");
    const char *advice = size ? launch_split_advice(processes, size, is_direct, is_as_seen) : NULL;
    if (!advice)
        return error;
    fprintf(stderr, LAUNCH_SPLIT_JOB "\n", processes, size, advice);
    _exit(EXIT_FAILURE);
}

#define FORM(name)                                                                                 \
    int name(intptr_t a, intptr_t b, intptr_t c, intptr_t d)                                       \
    {                                                                                              \
        return start_and_look(#name, (intptr_t[]){a, b, c, d});                                    \
    }

FORM(MPI_Init)
FORM(MPI_Init_thread)
FORM(mpi_init_)
FORM(mpi_init_thread_)
FORM(mpi_init_f08_)
FORM(mpi_init_thread_f08_)

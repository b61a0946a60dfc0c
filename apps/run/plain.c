/* What `wraith-run --plain` preloads in place of Wraith. It only looks, once MPI has started,
 * whether the processes have become one job. The program may be of any MPI, so this includes no
 * mpi.h. */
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

enum family { UNKNOWN, MPICH, OPEN_MPI, STANDARD_ABI };

static enum family find_family(void)
{
    Dl_info library;
    if (!dladdr(find(RTLD_NEXT, "PMPI_Wtime"), &library))
        return UNKNOWN;
    if (strstr(library.dli_fname, "/libmpi_abi."))
        return STANDARD_ABI;
    if (find(RTLD_DEFAULT, "ompi_mpi_comm_world"))
        return OPEN_MPI;
    return find(RTLD_NEXT, "MPIR_Dup_fn") ? MPICH : UNKNOWN;
}

/* No function that we call has more than four arguments, and each travels in a register. */
typedef intptr_t function(intptr_t, intptr_t, intptr_t, intptr_t);

static intptr_t call(const char *name, intptr_t a, intptr_t b, intptr_t c)
{
    function *found = (function *)find(RTLD_NEXT, name);
    return found ? found(a, b, c, 0) : -1;
}

/* Returns the job's size after a call that starts MPI. It is 0 if MPI has not started, or is of a
 * family that we do not know. */
typedef int measure(const intptr_t arguments[4], int result);

static int size_of_world(const intptr_t arguments[4], int result)
{
    (void)arguments, (void)result;
    const intptr_t worlds[] = {[MPICH] = MPICH_WORLD,
                               [OPEN_MPI] = (intptr_t)find(RTLD_DEFAULT, "ompi_mpi_comm_world"),
                               [STANDARD_ABI] = STANDARD_WORLD};
    intptr_t world = worlds[find_family()];
    int started = 0, size = 0;
    call("PMPI_Initialized", (intptr_t)&started, 0, 0);
    if (started && world)
        call("PMPI_Comm_size", world, (intptr_t)&size, 0);
    return size;
}

/* A handle is an int or a pointer, which MPI writes to the start of the union. */
static int size_of_pset(intptr_t session, enum family family)
{
    union {
        int number;
        intptr_t pointer;
    } group = {0};
    int size = 0;
    if (family == UNKNOWN || (int)call("PMPI_Group_from_session_pset", session,
                                       (intptr_t) "mpi://WORLD", (intptr_t)&group) != 0)
        return 0;
    call("PMPI_Group_size", family == MPICH ? group.number : group.pointer, (intptr_t)&size, 0);
    call("PMPI_Group_free", (intptr_t)&group, 0, 0);
    return size;
}

static int size_of_session(const intptr_t arguments[4], int result)
{
    enum family family = find_family();
    if (result != 0)
        return 0;
    return size_of_pset(family == MPICH ? *(int *)arguments[2] : *(intptr_t *)arguments[2], family);
}

static int size_of_fortran_session(const intptr_t arguments[4], int result)
{
    (void)result;
    enum family family = find_family();
    const int *session = (int *)arguments[2], *error = (int *)arguments[3];
    if (error && *error != 0)
        return 0;
    return size_of_pset(family == MPICH ? *session : call("PMPI_Session_f2c", *session, 0, 0),
                        family);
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

static int start_and_look(const char *name, const intptr_t arguments[4], measure *size_of_job)
{
    function *next = (function *)find(RTLD_NEXT, name);
    if (!next) {
        fprintf(stderr, "wraith-run: the program calls %s, but has loaded no MPI that has it.\n",
                name);
        _exit(EXIT_FAILURE);
    }
    int processes = (int)strtol(launch_field(1), NULL, 10);
    bool is_direct = strtol(launch_field(3), NULL, 10) == getpid();
    bool is_as_seen = launch_is_as_seen(launch_field(4));
    int error = (int)next(arguments[0], arguments[1], arguments[2], arguments[3]);
    int size = processes ? size_of_job(arguments, error) : 0;
    dlerror();
    /* A rank's own jobs are not to be judged by it. */
    unsetenv("WRAITH_LAUNCH");
    const char *advice = size ? launch_split_advice(processes, size, is_direct, is_as_seen) : NULL;
    if (!advice)
        return error;
    fprintf(stderr, LAUNCH_SPLIT_JOB "\n", processes, size, advice);
    _exit(EXIT_FAILURE);
}

#define FORM(name, size_of_job)                                                                    \
    int name(intptr_t a, intptr_t b, intptr_t c, intptr_t d)                                       \
    {                                                                                              \
        return start_and_look(#name, (intptr_t[]){a, b, c, d}, size_of_job);                       \
    }

FORM(MPI_Init, size_of_world)
FORM(MPI_Init_thread, size_of_world)
FORM(mpi_init_, size_of_world)
FORM(mpi_init_thread_, size_of_world)
FORM(mpi_init_f08_, size_of_world)
FORM(mpi_init_thread_f08_, size_of_world)
FORM(MPI_Session_init, size_of_session)
FORM(mpi_session_init_, size_of_fortran_session)
FORM(mpi_session_init_f08_, size_of_fortran_session)

#include "shim/native_check.h"

#include "job/native.h"
#include "shim/dynamic.h"
#include "shim/imports.h"
#include "util/base.h"
#include "util/drain.h"
#include "util/log.h"

#include <dlfcn.h>
#include <limits.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A family's releases share a file name, but each needs wrappers of its own. */
#ifdef OPEN_MPI
#define TEXT(number) #number
#define RELEASE(major) "Open MPI " TEXT(major)
#define FAMILY RELEASE(OMPI_MAJOR_VERSION)
#define IS_BUILT_FOR(native)                                                                       \
    ((native).is_open_mpi && (!(native).major || (native).major == OMPI_MAJOR_VERSION))
#else
#define FAMILY "MPICH " MPICH_VERSION
#define IS_BUILT_FOR(native)                                                                       \
    (!(native).is_open_mpi &&                                                                      \
     (!(native).major || 100 * (native).major + (native).minor == MPICH_NUMVERSION / 100000))
#endif

static _Noreturn void refuse(const char *what, const char *path, const char *other_path)
{
    log_message("this libwraith.so was built for " FAMILY ", but the program uses another MPI: "
                "%s %s%s%s. Build Wraith with the program's own mpicc (./configure MPICC=...).",
                what, path, other_path ? " and " : "", other_path ? other_path : "");
    drain_standard_error();
    _exit(EXIT_FAILURE);
}

/* We bring our own MPI into the process, so a program with another has two. */
static const char *find_native(const struct library *libraries, int count)
{
    const struct library *mpi = NULL;
    for (const struct library *at = libraries; at < libraries + count; at++) {
        if (!library_is_mpi(at))
            continue;
        if (mpi)
            refuse("it has loaded both", mpi->path, at->path);
        mpi = at;
    }
    return mpi ? mpi->path : NULL;
}

/* Only one of Open MPI's releases is loaded: the program's, or ours if the program names only the
 * Fortran binding. */
static void check_fortran_binding(const struct library *libraries, int count, const char *mpi)
{
    char *folder = realpath(mpi, NULL);
    for (const struct library *at = libraries; folder && at < libraries + count; at++) {
        if (strncmp(basename(at->path), "libmpi_mpifh.", 13) != 0)
            continue;
        char *binding = realpath(at->path, NULL);
        if (binding && strncmp(binding, folder, basename(folder) - folder) != 0)
            refuse("it has loaded both", mpi, at->path);
        free(binding);
    }
    free(folder);
}

/* An interpreter may load Fortran code at any later time, when we would not notice. The binding is
 * loaded globally so that such code shares its common blocks. */
static void load_fortran_binding(const char *mpi)
{
    static const char *const suffixes[] = {"fort", "_mpifh"};
    const char *extension = strstr(basename(mpi), ".so");
    for (size_t i = 0; extension && i < COUNT_OF(suffixes); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", (int)(extension - mpi), mpi, suffixes[i],
                 extension);
        dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    }
    dlerror();
}

/* The wrappers' weak references draw nothing from an archive, and a Fortran binding in the same
 * object has no imports to redirect. */
static void refuse_static_native(const struct library *libraries, int count)
{
    if (!library_segment(libraries_find_ours(libraries, count), PT_LOAD, (const void *)PMPI_Init))
        return;
    log_message("the program is linked with a static MPI, in which the ghosts cannot be hidden. "
                "Link it with MPI's shared libraries.");
    drain_standard_error();
    _exit(EXIT_FAILURE);
}

void native_check(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    refuse_static_native(libraries, count);
    const char *mpi = find_native(libraries, count);
    native_identify();
    if (mpi) {
        if (!IS_BUILT_FOR(native))
            refuse("it has loaded", mpi, NULL);
        check_fortran_binding(libraries, count, mpi);
        load_fortran_binding(mpi);
    }
    free(libraries);
    imports_redirect();
}

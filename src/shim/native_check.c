#include "shim/native_check.h"

#include "job/native.h"
#include "job/settings.h"
#include "shim/dynamic.h"
#include "shim/imports.h"
#include "shim/native_link.h"
#include "shim/unwrapped.h"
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

#define QUOTED(number) #number
#define TEXT(number) QUOTED(number)

enum family { FAMILY_MPICH, FAMILY_OPEN_MPI, FAMILY_STANDARD };

#if MPI_ABI_VERSION > 0
#define OUR_FAMILY FAMILY_STANDARD
#define OUR_MPI "the standard ABI"
#elif defined(OPEN_MPI)
#define OUR_FAMILY FAMILY_OPEN_MPI
#define OUR_MPI "Open MPI " TEXT(OMPI_MAJOR_VERSION)
#else
#define OUR_FAMILY FAMILY_MPICH
#define OUR_MPI "MPICH's family from MPI-" TEXT(MPI_VERSION) "." TEXT(MPI_SUBVERSION) " on"
#endif

static _Noreturn void refuse(const char *what, const char *path, const char *other_path)
{
    log_message("this libwraith.so was built for " OUR_MPI ", but the program uses another MPI: "
                "%s %s%s%s. Build Wraith with the program's own mpicc (./configure MPICC=...)%s.",
                what, path, other_path ? " and " : "", other_path ? other_path : "",
                settings.keep_ranks ? ", or run 'module unload wraith'" : "");
    drain_standard_error();
    _exit(EXIT_FAILURE);
}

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

/* The standard prescribes the name of a library that has its ABI. */
static enum family family_of(const char *mpi)
{
    if (strncmp(basename(mpi), "libmpi_abi.", strlen("libmpi_abi.")) == 0)
        return FAMILY_STANDARD;
    return native.is_open_mpi ? FAMILY_OPEN_MPI : FAMILY_MPICH;
}

/* An older release would lack functions that we call or export. */
static bool is_served_release(void)
{
#if MPI_ABI_VERSION > 0
    return true;
#elif defined(OPEN_MPI)
    return !native.major || native.major == OMPI_MAJOR_VERSION;
#else
    int version, subversion;
    PMPI_Get_version(&version, &subversion);
    return 100 * version + subversion >= 100 * MPI_VERSION + MPI_SUBVERSION;
#endif
}

/* Any other may have functions that our header did not declare. */
static bool is_known_to_be_our_release(void)
{
#if defined(MPICH_NUMVERSION) && !(MPI_ABI_VERSION > 0)
    return 100 * native.major + native.minor == MPICH_NUMVERSION / 100000;
#else
    return OUR_FAMILY == FAMILY_OPEN_MPI;
#endif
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

/* Our weak references draw nothing from an archive, and a Fortran binding in the same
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
    native_link();
    int count;
    struct library *libraries = libraries_list(&count);
    refuse_static_native(libraries, count);
    const char *mpi = find_native(libraries, count);
    native_identify();
    if (mpi) {
        if (family_of(mpi) != OUR_FAMILY)
            refuse("it has loaded", mpi, NULL);
        if (!is_served_release())
            refuse("it has loaded another release,", mpi, NULL);
        load_fortran_binding(mpi);
    }
    free(libraries);
    imports_redirect();
    /* A second copy of us in the process knows no entry point, and so would forbid them all. */
    if (!is_known_to_be_our_release() && !settings.disable && imports_has_entry("MPI_Init"))
        unwrapped_forbid();
}

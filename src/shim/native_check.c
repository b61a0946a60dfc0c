#include "shim/native_check.h"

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

#ifdef OPEN_MPI
#define TEXT(number) #number
#define RELEASE(major) "Open MPI " TEXT(major)
#define FAMILY RELEASE(OMPI_MAJOR_VERSION)
#define FAMILY_HAS_OMPI_SYMBOLS true
#else
#define FAMILY "MPICH " MPICH_VERSION
#define FAMILY_HAS_OMPI_SYMBOLS false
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
static const char *find_host(const struct library *libraries, int count)
{
    const struct library *host = NULL;
    for (const struct library *at = libraries; at < libraries + count; at++) {
        if (!library_is_mpi(at))
            continue;
        if (host)
            refuse("it has loaded both", host->path, at->path);
        host = at;
    }
    if (host && (dynamic_find(host, "ompi_mpi_comm_world") != NULL) != FAMILY_HAS_OMPI_SYMBOLS)
        refuse("it has loaded", host->path, NULL);
    return host ? host->path : NULL;
}

#ifdef OPEN_MPI
/* Open MPI's releases share their file names, so only one libmpi is loaded: the program's, or ours
 * if the program names only the Fortran binding. */
static void check_release(const struct library *libraries, int count, const char *host)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    PMPI_Get_library_version(version, &(int){0});
    const char *number = strstr(version, " v");
    if (number && strtol(number + 2, NULL, 10) != OMPI_MAJOR_VERSION)
        refuse("it has loaded", host, NULL);

    char *folder = realpath(host, NULL);
    for (const struct library *at = libraries; folder && at < libraries + count; at++) {
        if (strncmp(basename(at->path), "libmpi_mpifh.", 13) != 0)
            continue;
        char *binding = realpath(at->path, NULL);
        if (binding && strncmp(binding, folder, basename(folder) - folder) != 0)
            refuse("it has loaded both", host, at->path);
        free(binding);
    }
    free(folder);
}
#else
/* MPICH's releases share a file name too, and each needs its own workarounds and wrappers. */
static void check_release(const struct library *libraries, int count, const char *host)
{
    (void)libraries, (void)count;
    static const char label[] = "MPICH Version:";
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "", *end;
    PMPI_Get_library_version(version, &(int){0});
    if (strncmp(version, label, strlen(label)) != 0)
        return;
    long major = strtol(version + strlen(label), &end, 10);
    long minor = *end ? strtol(end + 1, NULL, 10) : 0;
    if (100 * major + minor != MPICH_NUMVERSION / 100000)
        refuse("it has loaded", host, NULL);
}
#endif

/* An interpreter may load Fortran code at any later time, when we would not notice. The binding is
 * loaded globally so that such code shares its common blocks. */
static void load_fortran_binding(const char *host)
{
    static const char *const suffixes[] = {"fort", "_mpifh"};
    const char *extension = strstr(basename(host), ".so");
    for (size_t i = 0; extension && i < COUNT_OF(suffixes); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", (int)(extension - host), host, suffixes[i],
                 extension);
        dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    }
    dlerror();
}

/* The wrappers' weak references draw nothing from an archive, and a Fortran binding in the same
 * object has no imports to redirect. */
static void refuse_static_host(const struct library *libraries, int count)
{
    if (!library_segment(libraries_find_ours(libraries, count), PT_LOAD, (const void *)PMPI_Init))
        return;
    log_message("the program is linked with a static MPI, in which the ghosts cannot be hidden. "
                "Link it with MPI's shared libraries.");
    drain_standard_error();
    _exit(EXIT_FAILURE);
}

void host_prepare(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    refuse_static_host(libraries, count);
    const char *host = find_host(libraries, count);
    if (host) {
        check_release(libraries, count, host);
        load_fortran_binding(host);
    }
    free(libraries);
    imports_redirect();
}

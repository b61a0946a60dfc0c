#include "shim/unwrapped.h"

#include "job/settings.h"
#include "shim/dynamic.h"
#include "shim/imports.h"
#include "util/base.h"
#include "util/log.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* These need no lock. generate_wrappers.awk leaves out the same. */
static bool is_always_safe(const char *name)
{
    static const char *const safe[] = {
        "MPI_Abort", "MPI_Aint_add",       "MPI_Aint_diff",   "MPI_Get_library_version",
        "MPI_Wtime", "MPI_Is_thread_main", "MPI_Get_version", "MPI_Pcontrol",
        "MPI_Wtick"};
    for (size_t i = 0; i < COUNT_OF(safe); i++)
        if (strcmp(name, safe[i]) == 0)
            return true;
    return false;
}

/* Fortran's forms of MPI_X are mpi_x_ and mpi_x_f08_. */
static bool imports(const struct library *library, const char *name, bool in_fortran)
{
    size_t length = strlen(name);
    struct symbols symbols = dynamic_symbols(library);
    for (size_t i = 0; i < symbols.count; i++) {
        const char *other = symbols.names + symbols.table[i].st_name;
        other += *other == 'P' || *other == 'p';
        if (symbols.table[i].st_shndx != SHN_UNDEF || strncasecmp(other, name, length) != 0)
            continue;
        const char *suffix = other + length;
        if (in_fortran ? strcmp(suffix, "_") == 0 || strncmp(suffix, "_f08", 4) == 0 : !*suffix)
            return true;
    }
    return false;
}

/* A Fortran binding imports nearly all, so it counts only for the routines that are called. */
static bool is_imported(const struct library *libraries, int count, const char *name)
{
    bool by_binding = false, in_fortran = false;
    for (const struct library *at = libraries; at < libraries + count; at++) {
        if (library_is_fortran_binding(at))
            by_binding |= imports(at, name, false);
        else if (imports_is_foreign(at) && imports(at, name, false))
            return true;
    }
    for (const struct library *at = libraries; by_binding && at < libraries + count; at++)
        in_fortran |= !library_is_fortran_binding(at) && imports(at, name, true);
    return in_fortran;
}

/* Returns the names of the MPI library's functions that the program imports and we do not wrap,
 * with NULL at the end. The caller frees the list. */
static const char **list_imported(const struct library *libraries, int count)
{
    const char **names = allocate_or_die(1, sizeof *names);
    int found = 0;
    for (const struct library *mpi = libraries; mpi < libraries + count; mpi++) {
        struct symbols symbols = library_is_mpi(mpi) ? dynamic_symbols(mpi) : (struct symbols){0};
        for (size_t i = 0; i < symbols.count; i++) {
            const char *name = symbols.names + symbols.table[i].st_name;
            if (strncmp(name, "PMPI", 4) != 0 || symbols.table[i].st_shndx == SHN_UNDEF ||
                imports_has_entry(name) || is_always_safe(name + 1) ||
                !is_imported(libraries, count, name + 1))
                continue;
            names = resize_or_die(names, found + 2, sizeof *names);
            names[found++] = name + 1;
            names[found] = NULL;
        }
    }
    return names;
}

bool unwrapped_is_imported(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const char **names = list_imported(libraries, count), *first = names[0];
    free(names);
    free(libraries);
    if (first && settings.verbose)
        log_message("the program imports %s, which this build of Wraith does not wrap.", first);
    return first != NULL;
}

/* Whether a function is known by its name to act on no communicator, window or request. */
static bool is_harmless(const char *name)
{
    static const char *const patterns[] = {
        "MPI_Abi_*",    "MPI_Get_hw_*", "MPI_Group_*", "MPI_Info_*",  "MPI_Op_*",
        "MPI_Remove_*", "MPI_Status_*", "MPI_T_*",     "MPI_Type_*",  "MPI_Request_get_status_*",
        "MPI_*int",     "MPI_*_c2f*",   "MPI_*_f*2c",  "MPI_Address", "MPIX_*[Qq]uery_*support"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

static const char **forbidden;

static void stop_at_forbidden_call(void)
{
    const char *const *name = forbidden;
    while (is_harmless(*name))
        name++;
    log_fatal("the program has called a function that this build of Wraith does not know, such as "
              "%s. Build Wraith with the program's own mpicc (./configure MPICC=...).",
              *name);
}

static void *forbidden_import(const struct library *library, const char *name, void *now)
{
    (void)library;
    name += *name == 'P';
    for (const char *const *other = forbidden; *name == 'M' && *other; other++)
        if (strcmp(name, *other) == 0 && !is_harmless(name))
            return (void *)stop_at_forbidden_call;
    return now;
}

void unwrapped_forbid(void)
{
    if (forbidden)
        return;
    int count;
    struct library *libraries = libraries_list(&count);
    forbidden = list_imported(libraries, count);
    for (const struct library *at = libraries; at < libraries + count && *forbidden; at++)
        if (imports_is_foreign(at))
            dynamic_rewrite_imports(at, forbidden_import);
    free(libraries);
}

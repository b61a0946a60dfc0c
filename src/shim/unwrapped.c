#include "shim/unwrapped.h"

#include "job/settings.h"
#include "shim/dynamic.h"
#include "shim/imports.h"
#include "util/base.h"
#include "util/log.h"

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

static const char *find_imported(const struct library *libraries, int count,
                                 const struct library *mpi)
{
    struct symbols symbols = dynamic_symbols(mpi);
    for (size_t i = 0; i < symbols.count; i++) {
        const char *name = symbols.names + symbols.table[i].st_name;
        if (strncmp(name, "PMPI", 4) == 0 && symbols.table[i].st_shndx != SHN_UNDEF &&
            !imports_has_entry(name) && !is_always_safe(name + 1) &&
            is_imported(libraries, count, name + 1))
            return name + 1;
    }
    return NULL;
}

bool unwrapped_is_imported(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const char *name = NULL;
    for (const struct library *at = libraries; at < libraries + count && !name; at++)
        if (library_is_mpi(at))
            name = find_imported(libraries, count, at);
    free(libraries);
    if (name && settings.verbose)
        log_message("the program imports %s, which this build of Wraith does not wrap.", name);
    return name != NULL;
}

#include "shim/stubs.h"

#include "shim/dynamic.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static int first_late = INT_MAX;

/* The loader's lock is held while this is in use. */
static struct search {
    const struct library *libraries;
    int count;
    void *handle; /* of the object that is being bound */
} search;

void stubs_start(int count)
{
    first_late = count;
}

/* A profiler or a binding would call on. */
static bool is_like_one(const struct library *library)
{
    return dynamic_has_prefix(library, "MPI_Init", true) &&
           !dynamic_has_prefix(library, "PMPI_", false) &&
           !dynamic_has_prefix(library, "MPI_Init", false) && !library_is_mpi(library) &&
           !library_is_fortran_binding(library);
}

bool stubs_is_linked_one(const struct library *library)
{
    return is_like_one(library) && !dynamic_has_prefix(library, "dlsym", false);
}

bool stubs_hold(const void *function)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const struct library *holder = libraries_find(libraries, count, function);
    bool holds = holder && stubs_is_linked_one(holder);
    free(libraries);
    return holds;
}

bool stubs_is_one(const struct library *libraries, const struct library *library)
{
    return library - libraries >= first_late && is_like_one(library);
}

static bool lies_in_stub(const void *function)
{
    const struct library *holder = libraries_find(search.libraries, search.count, function);
    return holder && stubs_is_one(search.libraries, holder);
}

/* The loader would try the global libraries, and then those that the object names. */
static void *in_stub(const struct library *library, const char *name, void *now)
{
    (void)library;
    if (strncasecmp(name, "MPI_", strlen("MPI_")) != 0)
        return now;
    void *global = dlsym(RTLD_NEXT, name), *named = dlsym(search.handle, name);
    return lies_in_stub(global) ? global : lies_in_stub(named) ? named : now;
}

void stubs_bind(const struct library *libraries, int count, const struct library *library)
{
    if (library - libraries < first_late ||
        !(dynamic_has_prefix(library, "MPI_", false) || stubs_is_one(libraries, library)))
        return;
    void *handle = dlopen(library->path, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        search = (struct search){libraries, count, handle};
        dynamic_rewrite_imports(library, in_stub);
        dlclose(handle);
    }
    dlerror();
}

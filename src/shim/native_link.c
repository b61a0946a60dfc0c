#include "shim/native_link.h"

#include "shim/dynamic.h"
#include "shim/imports.h"
#include "shim/stubs.h"
#include "util/drain.h"
#include "util/log.h"

#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_bool is_watching, is_linked;
static atomic_bool is_without_mpi; /* the program was not linked with one */

/* Never held while we load a library. */
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void *look_up(const struct library *library, const char *name, void *now)
{
    (void)library;
    return strcasestr(name, "mpi") ? dlsym(RTLD_DEFAULT, name) : now;
}

/* The library goes where the loader would have put one that we had named, and stays. */
static void link_with(const char *path)
{
    is_watching = false;
    if (!dlopen(path, RTLD_LAZY | RTLD_GLOBAL | RTLD_NODELETE)) {
        log_message("the program has loaded no MPI, and the one that Wraith was built with cannot "
                    "be loaded: %s. Load that MPI's module, or link the program with it.",
                    dlerror());
        drain_standard_error();
        _exit(EXIT_FAILURE);
    }
    int count;
    struct library *libraries = libraries_list(&count);
    pthread_mutex_lock(&mutex);
    if (!is_linked) {
        dynamic_bind_weak(libraries_find_ours(libraries, count), look_up);
        imports_redirect();
        is_linked = true;
    }
    pthread_mutex_unlock(&mutex);
    free(libraries);
    dlerror();
}

/* Returns the path of the MPI library that is loaded, or NULL. */
static const char *find_mpi(void)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const char *path = NULL;
    for (const struct library *at = libraries; at < libraries + count && !path; at++)
        if (library_is_mpi(at))
            path = at->path;
    free(libraries);
    return path;
}

/* A profiler may define PMPI_Init, and a static MPI may hold little else. */
static bool is_bound_by_loader(void)
{
    static void *volatile const functions[] = {(void *)PMPI_Group_incl, (void *)PMPI_Init};
    int count;
    struct library *libraries = libraries_list(&count);
    bool is_bound = functions[0] ||
                    library_segment(libraries_find_ours(libraries, count), PT_LOAD, functions[1]);
    free(libraries);
    return is_bound;
}

void native_link(void)
{
    if (!is_linked && !is_watching && is_bound_by_loader())
        is_linked = true;
    if (is_linked)
        return;
    const char *path = find_mpi();
    link_with(path ? path : MPI_SONAME);
}

static void note_loading(const void *address)
{
    int count;
    struct library *libraries = libraries_list(&count);
    const struct library *loaded = libraries_find(libraries, count, address);
    if (loaded && !library_is_mpi(loaded))
        stubs_bind(libraries, count, loaded);
    else if (loaded && is_watching)
        link_with(loaded->path);
    free(libraries);
}

/* It is called before a sanitizer has started, too. */
__attribute__((no_sanitize("address", "thread", "undefined"))) static void hear_of_loading(void)
{
    if (is_without_mpi)
        note_loading(__builtin_return_address(0));
}

/* The start-up code of every shared object calls this hook of gprof's, if anyone defines it. So we
 * hear of an MPI library before dlopen returns it, and the program can look nothing up in it that
 * would lead past us. */
/* NOLINTNEXTLINE(*-reserved-identifier,cert-dcl*) */
void __gmon_start__(void) __attribute__((weak, alias("hear_of_loading")));

/* A program that is built for gprof may export its own, which it calls without a look-up. */
static void *take_hook(const struct library *library, const char *name, void *now)
{
    (void)library;
    return strcmp(name, "__gmon_start__") == 0 ? (void *)hear_of_loading : now;
}

/* Having found its MPI functions in us, the linker may have left MPI out of a program. One that has
 * a stub wants none. */
static bool is_mpi_called(const struct library *libraries, int count)
{
    bool is_called = false;
    for (const struct library *at = libraries; at < libraries + count; at++) {
        if (imports_is_foreign(at) && stubs_is_linked_one(at))
            return false;
        struct symbols symbols = imports_is_foreign(at) ? dynamic_symbols(at) : (struct symbols){0};
        for (const Elf64_Sym *symbol = symbols.table; symbols.count > 0; symbols.count--, symbol++)
            is_called |=
                symbol->st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_WEAK &&
                strncmp(symbols.names + symbol->st_name, "MPI_Init", strlen("MPI_Init")) == 0;
    }
    return is_called;
}

__attribute__((constructor(102))) static void link_or_watch(void)
{
    is_linked = is_linked || is_bound_by_loader();
    if (is_linked)
        return;
    int count;
    struct library *libraries = libraries_list(&count);
    /* If ours cannot be loaded, that is said when the program's call reaches us. */
    bool wants_mpi =
        find_mpi() || (is_mpi_called(libraries, count) && dlopen(MPI_SONAME, RTLD_LAZY));
    dlerror();
    is_watching = true;
    if (wants_mpi) {
        native_link();
    } else {
        stubs_start(count);
        dynamic_rewrite_symbols(&libraries[0], take_hook);
        is_without_mpi = true;
    }
    free(libraries);
}

#include "shim/late_libraries.h"

#include "shim/dynamic.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void *hwloc, *unwinder;

static void *look_up(const struct library *library, const char *name, void *now)
{
    (void)library;
    bool unwinds = strcmp(name, "_Unwind_Resume") == 0 || strcmp(name, "__gcc_personality_v0") == 0;
    if (!unwinds && strncmp(name, "hwloc_", strlen("hwloc_")) != 0)
        return now;
    void *function = dlsym(RTLD_DEFAULT, name), *loaded = unwinds ? unwinder : hwloc;
    return function || !loaded ? function : dlsym(loaded, name);
}

void late_libraries_link(void)
{
    hwloc = dlopen(HWLOC_SONAME, RTLD_LAZY);
    unwinder = dlopen("libgcc_s.so.1", RTLD_LAZY);
    int count;
    struct library *libraries = libraries_list(&count);
    dynamic_bind_weak(libraries_find_ours(libraries, count), look_up);
    free(libraries);
    dlerror();
}

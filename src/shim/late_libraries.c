#include "shim/late_libraries.h"

#include "shim/dynamic.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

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

static _Unwind_Reason_Code stop(struct _Unwind_Context *context, void *state)
{
    (void)context, (void)state;
    return _URC_END_OF_STACK;
}

/* It sets its tables up when it first walks a stack. Without those it would abort in our clean-ups
 * if a program with a static copy threw an exception through them. */
static void start_unwinder(void)
{
    __typeof__(&_Unwind_Backtrace) walk = (__typeof__(walk))dlsym(unwinder, "_Unwind_Backtrace");
    if (walk)
        walk(stop, NULL);
}

void late_libraries_link(void)
{
    hwloc = dlopen(HWLOC_SONAME, RTLD_LAZY);
    unwinder = dlopen("libgcc_s.so.1", RTLD_LAZY);
    if (unwinder)
        start_unwinder();
    int count;
    struct library *libraries = libraries_list(&count);
    dynamic_bind_weak(libraries_find_ours(libraries, count), look_up);
    free(libraries);
    dlerror();
}

/* A preload that shows Wraith an unusual machine, and leaves the MPI library alone. ODDITY names
 * it.
 */
#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static bool shows(const char *oddity, void *caller)
{
    Dl_info library;
    const char *chosen = getenv("ODDITY");
    return chosen && strcmp(chosen, oddity) == 0 && dladdr(caller, &library) &&
           strstr(library.dli_fname, "libwraith.so");
}

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    if (!shows("8192_possible_cpus", __builtin_return_address(0)) || cpusetsize >= 8192 / 8)
        return NEXT(sched_getaffinity)(pid, cpusetsize, cpuset);
    errno = EINVAL;
    return -1;
}

unsigned hwloc_get_api_version(void)
{
    return shows("hwloc_1", __builtin_return_address(0)) ? 0x10b06 : NEXT(hwloc_get_api_version)();
}

int hwloc_topology_load(void *topology)
{
    /* Its structures are not those that Wraith was compiled for. */
    if (shows("hwloc_1", __builtin_return_address(0)))
        abort();
    return shows("no_topology", __builtin_return_address(0)) ? -1
                                                             : NEXT(hwloc_topology_load)(topology);
}

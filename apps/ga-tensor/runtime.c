#include "runtime.h"

#include <cblas.h>
#include <dlfcn.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static void (*region_begin)(const char *name);
static void (*region_end)(void);

static bool is_on(const char *name)
{
    static const char *const words[] = {"1", "true", "yes", "on"};
    const char *value = getenv(name);
    if (!value)
        return false;
    value += strspn(value, " \t");
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (strncasecmp(value, words[i], strlen(words[i])) == 0)
            return true;
    return false;
}

bool runtime_has_wraith(void)
{
    return dlsym(RTLD_DEFAULT, "wraith_version") && !is_on("WRAITH_DISABLE");
}

bool runtime_has_progress_thread(void)
{
    return is_on("MPIR_CVAR_ASYNC_PROGRESS") || is_on("MPICH_ASYNC_PROGRESS");
}

void runtime_prepare(void)
{
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40100000
    /* MPICH 4.0 corrupts allocated windows whose bases are not aligned (pmodels/mpich#6140). */
    if (!runtime_has_wraith())
        setenv("ARMCI_USE_WIN_ALLOCATE", "0", 0);
#endif
    if (!getenv("OPENBLAS_NUM_THREADS") && !getenv("OMP_NUM_THREADS"))
        openblas_set_num_threads(1);
    region_begin = (void (*)(const char *))dlsym(RTLD_DEFAULT, "wraith_region_begin");
    region_end = (void (*)(void))dlsym(RTLD_DEFAULT, "wraith_region_end");
}

int runtime_ghosts(int ranks)
{
    int (*ghost_size)(int *) = (int (*)(int *))dlsym(RTLD_DEFAULT, "CSP_ghost_size");
    int ghosts = 0;
    if (!ghost_size || ghost_size(&ghosts) != 0)
        return 0;
    const char *setting = getenv("WRAITH_NODE_SIZE");
    long node_size = setting ? strtol(setting, NULL, 10) : 0;
    if (node_size <= 0)
        return ghosts;
    ghosts = MIN(ghosts, node_size - 1);
    return ghosts * howmany(ranks, node_size - ghosts);
}

void runtime_region_begin(const char *name)
{
    if (region_begin)
        region_begin(name);
}

void runtime_region_end(void)
{
    if (region_end)
        region_end();
}

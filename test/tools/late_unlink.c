/* Preloaded, this holds up the removal of MPICH 5's shared memory, as a busy machine may. */
#include <dlfcn.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int shm_unlink(const char *name)
{
    if (strstr(name, "mpich_shm"))
        usleep(500000);
    return ((int (*)(const char *))dlsym(RTLD_NEXT, "shm_unlink"))(name);
}

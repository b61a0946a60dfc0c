#include "memory/device.h"

#include "job/job.h"
#include "memory/view.h"
#include "util/base.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/uio.h>
#include <unistd.h>

bool device_is_possible;

/* Only NVIDIA's library comes with the driver. An MPI may link the others on any machine. */
static const struct driver {
    const char *library, *function, *file;
} drivers[] = {
    {"libcuda.so.1", "cuPointerGetAttribute", NULL},
    {"libhsa-runtime64.so.1", "hsa_amd_pointer_info", "/dev/kfd"},
    {"libze_loader.so.1", "zeMemGetAllocProperties", "/dev/dri"},
};

/* A plug-in's libraries are not in the global scope. */
static bool is_loaded(const struct driver *driver)
{
    void *handle = dlopen(driver->library, RTLD_LAZY | RTLD_NOLOAD);
    if (handle)
        dlclose(handle);
    return handle || dlsym(RTLD_DEFAULT, driver->function);
}

void device_start(void)
{
    for (const struct driver *driver = drivers; driver < drivers + COUNT_OF(drivers); driver++)
        device_is_possible |=
            (!driver->file || access(driver->file, F_OK) == 0) && is_loaded(driver);
    dlerror();
}

static bool is_on_our_stack(uintptr_t address)
{
    static _Thread_local uintptr_t top;
    pthread_attr_t attributes;
    if (!top && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        void *bottom;
        size_t size;
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
        top = (uintptr_t)bottom + size;
    }
    /* A coroutine's frame lies elsewhere. */
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    return address >= frame && address < top && top - frame < 8 * MIB;
}

bool device_probe(const void *memory)
{
    uintptr_t address = (uintptr_t)memory;
    bool is_static_or_heap = address >= getauxval(AT_PHDR) && address < (uintptr_t)sbrk(0);
    if (is_static_or_heap || view_offset_of(memory, 1) != NOT_IN_ARENA || is_on_our_stack(address))
        return false;
    char byte;
    struct iovec near = {&byte, 1}, far = {(void *)memory, 1};
    return process_vm_readv(job.processes[job.self].pid, &near, 1, &far, 1, 0) != 1;
}

/* The CUDA back end, on the driver's own interface: nothing of NVIDIA's is linked. */
#include <stdio.h>
#include <unistd.h>

#include "md/gpu/device.h"

/* To be without the driver's library is a fault only where the kernel has its part. */
static int count_without_driver(void)
{
    return access("/dev/nvidiactl", F_OK) == 0 ? DEVICES_UNUSABLE : 0;
}

#ifdef MD_HAVE_CUDA
#include <cuda.h>
#include <stdlib.h>

#include "md/base/memory.h"
#include "md/gpu/symbols.h"

static _Alignas(64) const unsigned char machine_code[] = {
#include "md/gpu/kernels.fatbin.inc"
};

/* clang-format off */
#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit) X(cuGetErrorString) X(cuDeviceGetCount) X(cuDeviceGet) X(cuDeviceGetName)            \
    X(cuDeviceGetPCIBusId) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease)                \
    X(cuCtxSetCurrent) X(cuCtxGetStreamPriorityRange) X(cuModuleLoadData) X(cuModuleUnload)        \
    X(cuModuleGetFunction) X(cuStreamCreateWithPriority) X(cuStreamDestroy)                        \
    X(cuStreamSynchronize) X(cuStreamWaitEvent) X(cuEventCreate) X(cuEventDestroy)                 \
    X(cuEventRecord) X(cuEventQuery) X(cuMemAlloc) X(cuMemFree) X(cuMemHostAlloc)                  \
    X(cuMemFreeHost) X(cuMemHostGetDevicePointer) X(cuMemcpyHtoDAsync) X(cuLaunchKernel)
/* clang-format on */

static struct {
    DRIVER_FUNCTIONS(SYMBOL_MEMBER)
} api;

struct device {
    CUdevice handle;
    CUcontext context;
    CUmodule module;
    CUfunction pack, forces[2]; /* without and with the sums */
    CUstream streams[QUEUE_COUNT];
    CUevent packed, finished[MAX_BATCHES];
    CUdeviceptr buffers[BUFFER_COUNT];
    void *pinned[BUFFER_COUNT];
    struct potential potential;
};

/* The toolkit's stub, which is often found in the driver's place, cannot explain its own error. */
static const char *explain(CUresult result)
{
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return "libcuda.so.1 is the toolkit's stub, not the driver; check LD_LIBRARY_PATH";
    const char *text = NULL;
    api.cuGetErrorString(result, &text);
    return text ? text : "unknown error";
}

static void check(CUresult result, const char *call)
{
    if (result != CUDA_SUCCESS)
        device_fail("CUDA", call, explain(result));
}

#define CALL(function, ...) check(api.function(__VA_ARGS__), #function)

static int list(struct device_info devices[MAX_DEVICES], char *error, size_t error_size)
{
    const struct symbol symbols[] = {DRIVER_FUNCTIONS(SYMBOL_ENTRY){0}};
    if (!symbols_load("libcuda.so.1", "NVIDIA's driver", symbols, error, error_size))
        return count_without_driver();
    int count = 0;
    CUresult result = api.cuInit(0);
    if (result == CUDA_SUCCESS)
        result = api.cuDeviceGetCount(&count);
    if (count == 0)
        snprintf(error, error_size, "%s", explain(result ? result : CUDA_ERROR_NO_DEVICE));
    if (result == CUDA_ERROR_STUB_LIBRARY)
        return count_without_driver();
    if (result != CUDA_SUCCESS && result != CUDA_ERROR_NO_DEVICE)
        return DEVICES_UNUSABLE;
    count = count < MAX_DEVICES ? count : MAX_DEVICES;
    for (int i = 0; i < count; i++) {
        CUdevice handle;
        devices[i] = (struct device_info){.is_gpu = true};
        CALL(cuDeviceGet, &handle, i);
        CALL(cuDeviceGetName, devices[i].name, sizeof devices[i].name, handle);
        CALL(cuDeviceGetPCIBusId, devices[i].pci_address, sizeof devices[i].pci_address, handle);
    }
    return count;
}

static void create_streams(struct device *device)
{
    int lowest, highest;
    CALL(cuCtxGetStreamPriorityRange, &lowest, &highest);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        CALL(cuStreamCreateWithPriority, &device->streams[queue], CU_STREAM_NON_BLOCKING,
             queue == QUEUE_REMOTE ? highest : lowest);
    CALL(cuEventCreate, &device->packed, CU_EVENT_DISABLE_TIMING);
    for (int index = 0; index < MAX_BATCHES; index++)
        CALL(cuEventCreate, &device->finished[index], CU_EVENT_DISABLE_TIMING);
}

static struct device *open_device(int index, const struct potential *potential, char *error,
                                  size_t error_size)
{
    struct device *device = allocate(1, sizeof *device);
    device->potential = *potential;
    CALL(cuDeviceGet, &device->handle, index);
    CUresult result = api.cuDevicePrimaryCtxRetain(&device->context, device->handle);
    if (result == CUDA_SUCCESS) {
        CALL(cuCtxSetCurrent, device->context);
        result = api.cuModuleLoadData(&device->module, machine_code);
        if (result != CUDA_SUCCESS)
            api.cuDevicePrimaryCtxRelease(device->handle);
    }
    if (result != CUDA_SUCCESS) {
        snprintf(error, error_size, "%s", explain(result));
        free(device);
        return NULL;
    }
    CALL(cuModuleGetFunction, &device->pack, device->module, "pack");
    CALL(cuModuleGetFunction, &device->forces[false], device->module, "forces");
    CALL(cuModuleGetFunction, &device->forces[true], device->module, "forces_and_sums");
    create_streams(device);
    return device;
}

/* The kernels write these straight into the host's memory. */
static bool lives_on_host(enum device_buffer buffer)
{
    return buffer == BUFFER_OUTPUT || buffer == BUFFER_FLAGS;
}

static void release(struct device *device, enum device_buffer buffer)
{
    CALL(cuCtxSetCurrent, device->context);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        CALL(cuStreamSynchronize, device->streams[queue]);
    if (device->pinned[buffer])
        CALL(cuMemFreeHost, device->pinned[buffer]);
    if (device->buffers[buffer] && !lives_on_host(buffer))
        CALL(cuMemFree, device->buffers[buffer]);
}

static void close_device(struct device *device)
{
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        release(device, buffer);
    for (int index = 0; index < MAX_BATCHES; index++)
        CALL(cuEventDestroy, device->finished[index]);
    CALL(cuEventDestroy, device->packed);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        CALL(cuStreamDestroy, device->streams[queue]);
    CALL(cuModuleUnload, device->module);
    CALL(cuDevicePrimaryCtxRelease, device->handle);
    free(device);
}

static void *resize(struct device *device, enum device_buffer buffer, size_t bytes)
{
    release(device, buffer);
    if (buffer != BUFFER_SCRATCH)
        CALL(cuMemHostAlloc, &device->pinned[buffer], bytes, CU_MEMHOSTALLOC_DEVICEMAP);
    if (lives_on_host(buffer))
        CALL(cuMemHostGetDevicePointer, &device->buffers[buffer], device->pinned[buffer], 0);
    else
        CALL(cuMemAlloc, &device->buffers[buffer], bytes);
    return device->pinned[buffer];
}

static void upload(struct device *device, enum device_buffer buffer, size_t bytes)
{
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuMemcpyHtoDAsync, device->buffers[buffer], device->pinned[buffer], bytes,
         device->streams[QUEUE_REMOTE]);
}

/* Every kernel takes the first few of the same arguments. */
static void start(struct device *device, CUfunction kernel, struct device_layout layout,
                  int work_groups, enum device_queue queue)
{
    void *arguments[BUFFER_COUNT + 2] = {&layout};
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        arguments[1 + buffer] = &device->buffers[buffer];
    arguments[1 + BUFFER_COUNT] = &device->potential;
    CALL(cuCtxSetCurrent, device->context);
    CALL(cuLaunchKernel, kernel, work_groups, 1, 1, TILE_ATOMS, 1, 1, 0, device->streams[queue],
         arguments, NULL);
}

static void pack(struct device *device, const struct device_layout *layout, int tile_count)
{
    start(device, device->pack, *layout, tile_count, QUEUE_REMOTE);
    CALL(cuEventRecord, device->packed, device->streams[QUEUE_REMOTE]);
    CALL(cuStreamWaitEvent, device->streams[QUEUE_LOCAL], device->packed, 0);
}

static void launch(struct device *device, const struct device_layout *layout,
                   const struct device_batch *batch)
{
    start(device, device->forces[batch->with_sums], *layout, batch->tile_count * TILE_GROUPS,
          batch->queue);
    CALL(cuEventRecord, device->finished[batch->index], device->streams[batch->queue]);
}

static bool finished(struct device *device, int index)
{
    CUresult result = api.cuEventQuery(device->finished[index]);
    if (result != CUDA_ERROR_NOT_READY)
        check(result, "the force kernel");
    return result == CUDA_SUCCESS;
}

const struct device_backend cuda_backend = {
    "CUDA", 1, list, open_device, close_device, resize, upload, pack, launch, finished,
};

#else

static int list(struct device_info devices[MAX_DEVICES], char *error, size_t error_size)
{
    (void)devices;
    snprintf(error, error_size, "this build has no CUDA; configure with nvcc on the PATH");
    return count_without_driver();
}

const struct device_backend cuda_backend = {.name = "CUDA", .list = list};

#endif

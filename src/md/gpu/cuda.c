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
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/cufft.h"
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
    X(cuMemFreeHost) X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuLaunchKernel)
/* clang-format on */

static struct {
    DRIVER_FUNCTIONS(SYMBOL_MEMBER)
} api;

struct device {
    CUdevice handle;
    CUcontext context;
    CUmodule module;
    CUfunction kernels[KERNEL_COUNT];
    CUstream streams[QUEUE_COUNT];
    CUevent events[EVENT_COUNT];
    CUdeviceptr buffers[BUFFER_COUNT];
    int32_t *pinned[BUFFER_COUNT];
    struct cufft *transforms;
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
             queue == QUEUE_LOCAL ? lowest : highest);
    for (int event = 0; event < EVENT_COUNT; event++)
        CALL(cuEventCreate, &device->events[event], CU_EVENT_DISABLE_TIMING);
}

static struct device *open_device(int index, const struct potential *potential, char *error,
                                  size_t error_size)
{
    (void)potential; /* the machine code has every form */
    struct device *device = allocate(1, sizeof *device);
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
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        CALL(cuModuleGetFunction, &device->kernels[kernel], device->module,
             device_kernel_names[kernel]);
    create_streams(device);
    return device;
}

static void drain(struct device *device, enum device_queue queue)
{
    check(api.cuStreamSynchronize(device->streams[queue]), "a kernel");
}

static void release(struct device *device, enum device_buffer buffer)
{
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        drain(device, queue);
    if (device->pinned[buffer])
        CALL(cuMemFreeHost, device->pinned[buffer]);
    if (device->buffers[buffer])
        CALL(cuMemFree, device->buffers[buffer]);
}

static void close_device(struct device *device)
{
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        release(device, buffer);
    cufft_destroy(device->transforms);
    for (int event = 0; event < EVENT_COUNT; event++)
        CALL(cuEventDestroy, device->events[event]);
    for (int queue = 0; queue < QUEUE_COUNT; queue++)
        CALL(cuStreamDestroy, device->streams[queue]);
    CALL(cuModuleUnload, device->module);
    CALL(cuDevicePrimaryCtxRelease, device->handle);
    free(device);
}

static void *resize(struct device *device, enum device_buffer buffer, size_t bytes, bool pinned)
{
    release(device, buffer);
    CALL(cuMemAlloc, &device->buffers[buffer], bytes);
    CALL(cuMemsetD8Async, device->buffers[buffer], 0, bytes, device->streams[QUEUE_LOCAL]);
    drain(device, QUEUE_LOCAL);
    if (!pinned)
        return NULL;
    void *memory;
    CALL(cuMemHostAlloc, &memory, bytes, 0);
    return device->pinned[buffer] = memset(memory, 0, bytes);
}

static CUdeviceptr address(const struct device *device, enum device_buffer buffer, size_t word)
{
    return device->buffers[buffer] + word * sizeof(int32_t);
}

static void upload(struct device *device, enum device_queue queue, struct device_range range)
{
    CALL(cuMemcpyHtoDAsync, address(device, range.buffer, range.first),
         device->pinned[range.buffer] + range.first, range.count * sizeof(int32_t),
         device->streams[queue]);
}

static void download(struct device *device, enum device_queue queue, struct device_range range)
{
    CALL(cuMemcpyDtoHAsync, device->pinned[range.buffer] + range.first,
         address(device, range.buffer, range.first), range.count * sizeof(int32_t),
         device->streams[queue]);
}

static void launch(struct device *device, enum device_queue queue, enum device_kernel kernel,
                   const struct device_layout *layout)
{
    void *arguments[1 + BUFFER_COUNT] = {(void *)layout};
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        arguments[1 + buffer] = &device->buffers[buffer];
    int blocks = (layout->end - layout->first + CUDA_BLOCK_WARPS - 1) / CUDA_BLOCK_WARPS;
    CALL(cuLaunchKernel, device->kernels[kernel], blocks, 1, 1, CUDA_BLOCK_WARPS * WARP_LANES, 1, 1,
         0, device->streams[queue], arguments, NULL);
}

static void record(struct device *device, enum device_queue queue, int event)
{
    CALL(cuEventRecord, device->events[event], device->streams[queue]);
}

static void await(struct device *device, enum device_queue queue, int event)
{
    CALL(cuStreamWaitEvent, device->streams[queue], device->events[event], 0);
}

static bool has_reached(struct device *device, int event)
{
    CUresult result = api.cuEventQuery(device->events[event]);
    if (result != CUDA_ERROR_NOT_READY)
        check(result, "a kernel");
    return result == CUDA_SUCCESS;
}

static bool plan_transforms(struct device *device, const int size[3], char *error,
                            size_t error_size)
{
    device->transforms = cufft_create(size, device->streams[QUEUE_MESH], error, error_size);
    return device->transforms != NULL;
}

static void transform(struct device *device, const struct device_layout *layout, bool forward)
{
    cufft_run(device->transforms, address(device, BUFFER_MESH, layout->grid),
              address(device, BUFFER_MESH, layout->waves), forward);
}

const struct device_backend cuda_backend = {
    .name = "CUDA",
    .list = list,
    .open = open_device,
    .close = close_device,
    .resize = resize,
    .upload = upload,
    .download = download,
    .launch = launch,
    .record = record,
    .await = await,
    .has_reached = has_reached,
    .drain = drain,
    .plan_transforms = plan_transforms,
    .transform = transform,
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

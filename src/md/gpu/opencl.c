/* The OpenCL 1.2 back end. It compiles the kernels when a device is opened. */
#include <stdio.h>

#include "md/gpu/device.h"

#ifdef MD_HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/gpu/symbols.h"

static const char source[] = {
#include "md/gpu/kernels.cl.inc"
};

/* Of cl_khr_pci_bus_info, which older headers lack: domain, bus, device and function. */
enum { PCI_BUS_INFO = 0x410F, MAX_PLATFORMS = 16 };

/* clang-format off */
#define LOADER_FUNCTIONS(X)                                                                        \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext)                    \
    X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue)                           \
    X(clCreateProgramWithSource) X(clBuildProgram) X(clGetProgramBuildInfo) X(clReleaseProgram)    \
    X(clCreateKernel) X(clSetKernelArg) X(clReleaseKernel) X(clCreateBuffer)                       \
    X(clReleaseMemObject) X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject)                         \
    X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueNDRangeKernel) X(clGetEventInfo)     \
    X(clEnqueueFillBuffer) X(clEnqueueMarkerWithWaitList) X(clReleaseEvent) X(clFlush) X(clFinish)
/* clang-format on */

static struct {
    LOADER_FUNCTIONS(SYMBOL_MEMBER)
} api;

enum { KERNELS_WITHOUT_MESH = KERNEL_spread };

static cl_device_id listed[MAX_DEVICES];

struct device {
    cl_context context;
    cl_program program;
    cl_kernel kernels[KERNELS_WITHOUT_MESH];
    /* One in-order queue serves for all: OpenCL has no priorities, and leaves it undefined what
     * happens when two queues write to one buffer. */
    cl_command_queue queue;
    cl_event events[EVENT_COUNT];
    cl_mem buffers[BUFFER_COUNT], pinned[BUFFER_COUNT];
    int32_t *mapped[BUFFER_COUNT];
};

static void check(cl_int status, const char *call)
{
    if (status == CL_SUCCESS)
        return;
    bool memory = status <= CL_MEM_OBJECT_ALLOCATION_FAILURE && status >= CL_OUT_OF_HOST_MEMORY;
    char reason[64];
    snprintf(reason, sizeof reason, "error %d%s", status, memory ? ", out of resources" : "");
    device_fail("OpenCL", call, reason);
}

#define CALL(function, ...) check(api.function(__VA_ARGS__), #function)
#define CREATE(result, function, ...)                                                              \
    do {                                                                                           \
        cl_int created;                                                                            \
        (result) = api.function(__VA_ARGS__, &created);                                            \
        check(created, #function);                                                                 \
    } while (0)

static struct device_info describe(cl_device_id id)
{
    struct device_info info = {.name = "unnamed"};
    cl_device_type type = 0;
    cl_uint place[4];
    api.clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof info.name, info.name, NULL);
    api.clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    info.is_gpu = (type & CL_DEVICE_TYPE_GPU) && !(type & CL_DEVICE_TYPE_CPU);
    if (api.clGetDeviceInfo(id, PCI_BUS_INFO, sizeof place, place, NULL) == CL_SUCCESS)
        snprintf(info.pci_address, sizeof info.pci_address, "%04x:%02x:%02x.%x", place[0],
                 place[1] & 0xff, place[2] & 0xff, place[3] & 0xf);
    return info;
}

static int list(struct device_info devices[MAX_DEVICES], char *error, size_t error_size)
{
    const struct symbol symbols[] = {LOADER_FUNCTIONS(SYMBOL_ENTRY){0}};
    if (!symbols_load("libOpenCL.so.1", "the OpenCL loader", symbols, error, error_size))
        return 0;
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint platform_count, count = 0;
    if (api.clGetPlatformIDs(MAX_PLATFORMS, platforms, &platform_count) != CL_SUCCESS)
        platform_count = 0;
    for (cl_uint p = 0; p < platform_count && p < MAX_PLATFORMS && count < MAX_DEVICES; p++) {
        cl_uint found, room = MAX_DEVICES - count;
        if (api.clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, room, listed + count, &found) ==
            CL_SUCCESS)
            count += found < room ? found : room;
    }
    for (cl_uint i = 0; i < count; i++)
        devices[i] = describe(listed[i]);
    if (count == 0)
        snprintf(error, error_size, "no OpenCL driver reports a device");
    return (int)count;
}

static bool build(struct device *device, cl_device_id id, const struct potential *potential,
                  char *error, size_t error_size)
{
    const char *text = source;
    size_t length = sizeof source;
    CREATE(device->program, clCreateProgramWithSource, device->context, 1, &text, &length);
    char options[128];
    snprintf(options, sizeof options,
             "-w -cl-mad-enable -cl-denorms-are-zero -DEWALD_DEGREE=%d -DFORCE_SWITCHING=%d",
             potential->ewald_degree, potential->force_switching);
    if (api.clBuildProgram(device->program, 1, &id, options, NULL, NULL) == CL_SUCCESS)
        return true;
    api.clGetProgramBuildInfo(device->program, id, CL_PROGRAM_BUILD_LOG, 0, NULL, &length);
    char *log = allocate(length + 1, 1);
    api.clGetProgramBuildInfo(device->program, id, CL_PROGRAM_BUILD_LOG, length, log, NULL);
    snprintf(error, error_size, "its compiler refused the kernels: %s", log);
    free(log);
    CALL(clReleaseProgram, device->program);
    return false;
}

static struct device *open_device(int index, const struct potential *potential, char *error,
                                  size_t error_size)
{
    cl_int status;
    cl_context context = api.clCreateContext(NULL, 1, &listed[index], NULL, NULL, &status);
    if (status != CL_SUCCESS) {
        snprintf(error, error_size, "clCreateContext gave error %d", status);
        return NULL;
    }
    struct device *device = allocate(1, sizeof *device);
    device->context = context;
    if (!build(device, listed[index], potential, error, error_size)) {
        CALL(clReleaseContext, context);
        free(device);
        return NULL;
    }
    for (int kernel = 0; kernel < KERNELS_WITHOUT_MESH; kernel++)
        CREATE(device->kernels[kernel], clCreateKernel, device->program,
               device_kernel_names[kernel]);
    CREATE(device->queue, clCreateCommandQueue, context, listed[index], 0);
    return device;
}

static void release(struct device *device, enum device_buffer buffer)
{
    if (device->pinned[buffer])
        CALL(clEnqueueUnmapMemObject, device->queue, device->pinned[buffer], device->mapped[buffer],
             0, NULL, NULL);
    CALL(clFinish, device->queue);
    if (device->pinned[buffer])
        CALL(clReleaseMemObject, device->pinned[buffer]);
    if (device->buffers[buffer])
        CALL(clReleaseMemObject, device->buffers[buffer]);
}

static void close_device(struct device *device)
{
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        release(device, buffer);
    for (int event = 0; event < EVENT_COUNT; event++)
        if (device->events[event])
            CALL(clReleaseEvent, device->events[event]);
    CALL(clReleaseCommandQueue, device->queue);
    for (int kernel = 0; kernel < KERNELS_WITHOUT_MESH; kernel++)
        CALL(clReleaseKernel, device->kernels[kernel]);
    CALL(clReleaseProgram, device->program);
    CALL(clReleaseContext, device->context);
    free(device);
}

/* A mapped buffer that the driver allocated on the host is OpenCL's way to get pinned memory. */
static void *resize(struct device *device, enum device_buffer buffer, size_t bytes, bool pinned)
{
    release(device, buffer);
    CREATE(device->buffers[buffer], clCreateBuffer, device->context, CL_MEM_READ_WRITE, bytes,
           NULL);
    CALL(clEnqueueFillBuffer, device->queue, device->buffers[buffer], &(cl_int){0}, sizeof(cl_int),
         0, bytes, 0, NULL, NULL);
    if (!pinned)
        return NULL;
    CREATE(device->pinned[buffer], clCreateBuffer, device->context, CL_MEM_ALLOC_HOST_PTR, bytes,
           NULL);
    CREATE(device->mapped[buffer], clEnqueueMapBuffer, device->queue, device->pinned[buffer],
           CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL);
    return memset(device->mapped[buffer], 0, bytes);
}

static void upload(struct device *device, enum device_queue queue, struct device_range range)
{
    (void)queue;
    CALL(clEnqueueWriteBuffer, device->queue, device->buffers[range.buffer], CL_FALSE,
         range.first * sizeof(int32_t), range.count * sizeof(int32_t),
         device->mapped[range.buffer] + range.first, 0, NULL, NULL);
}

static void download(struct device *device, enum device_queue queue, struct device_range range)
{
    (void)queue;
    CALL(clEnqueueReadBuffer, device->queue, device->buffers[range.buffer], CL_FALSE,
         range.first * sizeof(int32_t), range.count * sizeof(int32_t),
         device->mapped[range.buffer] + range.first, 0, NULL, NULL);
}

static void launch(struct device *device, enum device_queue queue, enum device_kernel kernel,
                   const struct device_layout *layout)
{
    (void)queue;
    cl_kernel handle = device->kernels[kernel];
    CALL(clSetKernelArg, handle, 0, sizeof *layout, layout);
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        CALL(clSetKernelArg, handle, 1 + buffer, sizeof(cl_mem), &device->buffers[buffer]);
    size_t threads = (size_t)(layout->end - layout->first) * WARP_LANES, group = WARP_LANES;
    CALL(clEnqueueNDRangeKernel, device->queue, handle, 1, NULL, &threads, &group, 0, NULL, NULL);
    CALL(clFlush, device->queue);
}

static void record(struct device *device, enum device_queue queue, int event)
{
    (void)queue;
    if (device->events[event])
        CALL(clReleaseEvent, device->events[event]);
    CALL(clEnqueueMarkerWithWaitList, device->queue, 0, NULL, &device->events[event]);
    CALL(clFlush, device->queue);
}

static void await(struct device *device, enum device_queue queue, int event)
{
    (void)device, (void)queue, (void)event;
}

static bool has_reached(struct device *device, int event)
{
    cl_int status;
    CALL(clGetEventInfo, device->events[event], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
         &status, NULL);
    if (status < 0)
        check(status, "a kernel");
    return status == CL_COMPLETE;
}

static void drain(struct device *device, enum device_queue queue)
{
    (void)queue;
    check(api.clFinish(device->queue), "a kernel");
}

const struct device_backend opencl_backend = {
    .name = "OpenCL",
    .has_one_queue = true,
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
};

#else

static int list(struct device_info devices[MAX_DEVICES], char *error, size_t error_size)
{
    (void)devices;
    snprintf(error, error_size,
             "this build has no OpenCL; install its headers (Debian: opencl-c-headers) and "
             "configure again");
    return 0;
}

const struct device_backend opencl_backend = {.name = "OpenCL", .list = list};

#endif

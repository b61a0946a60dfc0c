/* The OpenCL 1.2 back end. It compiles the kernels when a device is opened. */
#include <stdio.h>

#include "md/gpu/device.h"

#ifdef MD_HAVE_OPENCL
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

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
    X(clReleaseEvent) X(clFlush) X(clFinish)
/* clang-format on */

static struct {
    LOADER_FUNCTIONS(SYMBOL_MEMBER)
} api;

static cl_device_id listed[MAX_DEVICES];

struct device {
    cl_context context;
    cl_program program;
    cl_kernel pack, forces[2]; /* without and with the sums */
    /* One in-order queue serves both launches: OpenCL has no priorities, and leaves it undefined
     * what happens when two queues write to one buffer. */
    cl_command_queue queue;
    cl_event finished[MAX_BATCHES];
    cl_mem buffers[BUFFER_COUNT], pinned[BUFFER_COUNT];
    void *mapped[BUFFER_COUNT];
    struct potential potential;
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

static bool build(struct device *device, cl_device_id id, char *error, size_t error_size)
{
    const char *text = source;
    size_t length = sizeof source;
    CREATE(device->program, clCreateProgramWithSource, device->context, 1, &text, &length);
    char options[128];
    snprintf(options, sizeof options,
             "-w -cl-mad-enable -cl-denorms-are-zero -DEWALD_DEGREE=%d -DFORCE_SWITCHING=%d",
             device->potential.ewald_degree, device->potential.force_switching);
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
    device->potential = *potential;
    if (!build(device, listed[index], error, error_size)) {
        CALL(clReleaseContext, context);
        free(device);
        return NULL;
    }
    CREATE(device->pack, clCreateKernel, device->program, "pack");
    CREATE(device->forces[false], clCreateKernel, device->program, "forces");
    CREATE(device->forces[true], clCreateKernel, device->program, "forces_and_sums");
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
    for (int index = 0; index < MAX_BATCHES; index++)
        if (device->finished[index])
            CALL(clReleaseEvent, device->finished[index]);
    CALL(clReleaseCommandQueue, device->queue);
    CALL(clReleaseKernel, device->forces[true]);
    CALL(clReleaseKernel, device->forces[false]);
    CALL(clReleaseKernel, device->pack);
    CALL(clReleaseProgram, device->program);
    CALL(clReleaseContext, device->context);
    free(device);
}

/* A mapped buffer that the driver allocated on the host is OpenCL's way to get pinned memory. */
static void *resize(struct device *device, enum device_buffer buffer, size_t bytes)
{
    release(device, buffer);
    CREATE(device->buffers[buffer], clCreateBuffer, device->context, CL_MEM_READ_WRITE, bytes,
           NULL);
    if (buffer == BUFFER_SCRATCH)
        return NULL;
    CREATE(device->pinned[buffer], clCreateBuffer, device->context, CL_MEM_ALLOC_HOST_PTR, bytes,
           NULL);
    CREATE(device->mapped[buffer], clEnqueueMapBuffer, device->queue, device->pinned[buffer],
           CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, 0, NULL, NULL);
    return device->mapped[buffer];
}

static void upload(struct device *device, enum device_buffer buffer, size_t bytes)
{
    CALL(clEnqueueWriteBuffer, device->queue, device->buffers[buffer], CL_FALSE, 0, bytes,
         device->mapped[buffer], 0, NULL, NULL);
}

static void start(struct device *device, cl_kernel kernel, const struct device_layout *layout,
                  int buffer_count, int work_groups)
{
    CALL(clSetKernelArg, kernel, 0, sizeof *layout, layout);
    for (int buffer = 0; buffer < buffer_count; buffer++)
        CALL(clSetKernelArg, kernel, 1 + buffer, sizeof(cl_mem), &device->buffers[buffer]);
    size_t threads = (size_t)work_groups * TILE_ATOMS, group = TILE_ATOMS;
    CALL(clEnqueueNDRangeKernel, device->queue, kernel, 1, NULL, &threads, &group, 0, NULL, NULL);
}

static void pack(struct device *device, const struct device_layout *layout, int tile_count)
{
    start(device, device->pack, layout, BUFFER_SCRATCH + 1, tile_count);
}

static void launch(struct device *device, const struct device_layout *layout,
                   const struct device_batch *batch)
{
    cl_kernel kernel = device->forces[batch->with_sums];
    CALL(clSetKernelArg, kernel, 1 + BUFFER_COUNT, sizeof device->potential, &device->potential);
    start(device, kernel, layout, BUFFER_COUNT, batch->tile_count * TILE_GROUPS);

    cl_event *finished = &device->finished[batch->index];
    if (*finished)
        CALL(clReleaseEvent, *finished);
    size_t tile_bytes = TILE_OUTPUT * sizeof(float), first = batch->first_tile * tile_bytes;
    CALL(clEnqueueReadBuffer, device->queue, device->buffers[BUFFER_OUTPUT], CL_FALSE, first,
         batch->tile_count * tile_bytes, (char *)device->mapped[BUFFER_OUTPUT] + first, 0, NULL,
         finished);
    CALL(clFlush, device->queue);
}

static bool finished(struct device *device, int index)
{
    cl_int status;
    CALL(clGetEventInfo, device->finished[index], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
         &status, NULL);
    if (status < 0)
        check(status, "the force kernel");
    return status == CL_COMPLETE;
}

/* More batches return the first forces sooner, but each ends with the device partly idle. */
const struct device_backend opencl_backend = {
    "OpenCL", 2, list, open_device, close_device, resize, upload, pack, launch, finished,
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

// A stand-in for libcuda.so.1 and libcufft.so, so that the CUDA back end and the CUDA side of the
// kernel source run where there is no GPU. It is as lazy as CUDA allows: work runs only when the
// host waits for it, or for work that is declared to come after it. So a missing dependency gives
// wrong forces.
#include <cuda.h>
#include <cufft.h>
#include <fftw3.h>
#include <vector_functions.h>

#include <chrono>
#include <cstring>
#include <map>
#include <string>
#include <vector>

#include "simulated_warp.hpp"

#include "md/gpu/kernels.cl"

struct CUstream_st {
    std::vector<std::function<void()>> work;
    size_t done = 0;

    CUresult enqueue(std::function<void()> job)
    {
        work.push_back(job);
        return CUDA_SUCCESS;
    }

    void run_until(size_t end)
    {
        while (done < end)
            std::function<void()>(std::move(work[done++]))();
    }
};

struct CUevent_st {
    CUstream stream;
    size_t end;
    int queries;
    std::chrono::steady_clock::time_point recorded = std::chrono::steady_clock::now();
};

static const char *setting(const char *name)
{
    return std::getenv(name) ? std::getenv(name) : "";
}

static bool fails_in(const std::string &place)
{
    return place == setting("SIMULATED_CUDA_FAULT");
}

// Real memory does not come cleared either.
static void *garbage(size_t bytes)
{
    return std::memset(std::malloc(bytes), 0xff, bytes);
}

#define SUCCEED(...)                                                                               \
    {                                                                                              \
        __VA_ARGS__;                                                                               \
        return CUDA_SUCCESS;                                                                       \
    }

// clang-format off
CUresult cuGetErrorString(CUresult, const char **text) SUCCEED(*text = "a simulated fault")
CUresult cuDeviceGetCount(int *count) SUCCEED(*count = 2)
CUresult cuDeviceGet(CUdevice *handle, int index) SUCCEED(*handle = index)
CUresult cuDeviceGetName(char *name, int size, CUdevice) SUCCEED(snprintf(name, size, "simulator"))
CUresult cuDeviceGetPCIBusId(char *address, int, CUdevice) SUCCEED(*address = '\0')
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice)
    SUCCEED(*context = nullptr, start_lanes())
CUresult cuDevicePrimaryCtxRelease(CUdevice) SUCCEED()
CUresult cuCtxSetCurrent(CUcontext) SUCCEED()
CUresult cuCtxGetStreamPriorityRange(int *low, int *high) SUCCEED(*low = 0, *high = -1)
CUresult cuModuleUnload(CUmodule) SUCCEED()
CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned, int)
    SUCCEED(*stream = new CUstream_st)
CUresult cuStreamDestroy(CUstream stream) SUCCEED(delete stream)
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned)
    SUCCEED(stream->enqueue([at = *event] { at.stream->run_until(at.end); }))
CUresult cuEventCreate(CUevent *event, unsigned) SUCCEED(*event = new CUevent_st{})
CUresult cuEventDestroy(CUevent event) SUCCEED(delete event)
CUresult cuEventRecord(CUevent event, CUstream stream)
    SUCCEED(*event = {stream, stream->work.size(), 0})
CUresult cuMemAlloc(CUdeviceptr *to, size_t bytes) SUCCEED(*to = CUdeviceptr(garbage(bytes)))
CUresult cuMemFree(CUdeviceptr memory) SUCCEED(std::free((void *)memory))
CUresult cuMemHostAlloc(void **to, size_t bytes, unsigned) SUCCEED(*to = garbage(bytes))
CUresult cuMemFreeHost(void *memory) SUCCEED(std::free(memory))
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t bytes, CUstream stream)
    SUCCEED(stream->enqueue([=] { std::memset((void *)to, value, bytes); }))
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
    SUCCEED(stream->enqueue([=] { std::memcpy((void *)to, from, bytes); }))
CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
    SUCCEED(stream->enqueue([=] { std::memcpy(to, (void *)from, bytes); }))
// clang-format on

CUresult cuInit(unsigned)
{
    return fails_in("start")    ? CUDA_ERROR_SYSTEM_DRIVER_MISMATCH
           : fails_in("hidden") ? CUDA_ERROR_NO_DEVICE
                                : CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *, const void *image)
{
    bool is_fatbin = std::memcmp(image, "\x50\xed\x55\xba", 4) == 0;
    return is_fatbin && !fails_in("load") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name)
{
#define BY_NAME(kernel) {#kernel, CUfunction(kernel)},
    *function = std::map<std::string, CUfunction>{DEVICE_KERNELS(BY_NAME)}[name];
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    stream->run_until(stream->work.size());
    return CUDA_SUCCESS;
}

// An event is never complete when it is first asked for, and on a slow device not for a while.
CUresult cuEventQuery(CUevent event)
{
    if (fails_in("kernel"))
        return CUDA_ERROR_LAUNCH_FAILED;
    auto ready = event->recorded + std::chrono::milliseconds(fails_in("slow") ? 200 : 0);
    if (event->queries++ == 0 || std::chrono::steady_clock::now() < ready)
        return CUDA_ERROR_NOT_READY;
    event->stream->run_until(event->end);
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads,
                        unsigned, unsigned, unsigned, CUstream stream, void **arguments, void **)
{
    if (blocks == 0 || threads % warp_size)
        return CUDA_ERROR_INVALID_VALUE;
    auto layout = *(device_layout *)arguments[0];
    std::vector<void *> at;
    for (int buffer = 1; buffer <= 10; buffer++)
        at.push_back(*(void **)arguments[buffer]);
    return stream->enqueue([=] {
        lane_body = [=] {
            ((decltype(&forces))function)(layout, (int *)at[0], (int *)at[1], (float *)at[2],
                                          (float *)at[3], (device_chunk *)at[4],
                                          (device_chunk *)at[5], (int *)at[6], (float *)at[7],
                                          (float *)at[8], (float *)at[9]);
        };
        // A GPU promises no order.
        bool backwards = !*setting("SIMULATED_CUDA_FORWARDS");
        for (unsigned block = 0; block < blocks; block++) {
            blockIdx.x = backwards ? blocks - 1 - block : block;
            for (unsigned thread = 0; thread < threads; thread += warp_size)
                run_warp(thread);
        }
    });
}

struct Plan {
    int x, y, z;
    cufftType type;
    CUstream stream;
};
static std::vector<Plan> plans;

cufftResult cufftPlan3d(cufftHandle *plan, int x, int y, int z, cufftType type)
{
    *plan = plans.size();
    plans.push_back({x, y, z, type, nullptr});
    return fails_in("plan") ? CUFFT_ALLOC_FAILED : CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream)
{
    plans[plan].stream = stream;
    return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle)
{
    return CUFFT_SUCCESS;
}

static cufftResult transform(Plan plan, cufftType type, float *grid, fftwf_complex *waves)
{
    plan.stream->enqueue([=] {
        fftwf_plan own =
            type == CUFFT_R2C
                ? fftwf_plan_dft_r2c_3d(plan.x, plan.y, plan.z, grid, waves, FFTW_ESTIMATE)
                : fftwf_plan_dft_c2r_3d(plan.x, plan.y, plan.z, waves, grid, FFTW_ESTIMATE);
        fftwf_execute(own);
        fftwf_destroy_plan(own);
    });
    return plan.type == type ? CUFFT_SUCCESS : CUFFT_INVALID_PLAN;
}

cufftResult cufftExecR2C(cufftHandle plan, cufftReal *from, cufftComplex *to)
{
    return transform(plans[plan], CUFFT_R2C, from, (fftwf_complex *)to);
}

cufftResult cufftExecC2R(cufftHandle plan, cufftComplex *from, cufftReal *to)
{
    return transform(plans[plan], CUFFT_C2R, to, (fftwf_complex *)from);
}

// A stand-in for libcuda.so.1, so that the CUDA back end and the CUDA side of the kernel source run
// where there is no GPU. One thread plays the device and takes the work of all streams in order,
// but a launch fails unless its stream is sure to come after the latest input.
// The lanes of a warp are coroutines, which take turns at each synchronisation.
#include <cuda.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

namespace
{
constexpr int warp_size = 32;
struct float2 {
    float x, y;
};
struct int2 {
    int x, y;
};
struct alignas(16) float4 {
    float x, y, z, w;
};
struct {
    unsigned x;
} threadIdx, blockIdx;

// A context only starts a lane. The turns go by jumps, which unlike swapcontext need no system
// call.
void *scheduler[5], *lanes[warp_size][5];
std::function<void()> lane_body;
int lanes_done;

[[gnu::noinline]] void jump(void **to)
{
    __builtin_longjmp(to, 1);
}

[[gnu::noinline]] void pass_turn(void **from, void **to)
{
    if (!__builtin_setjmp(from))
        jump(to);
}

void __syncwarp()
{
    pass_turn(lanes[threadIdx.x], scheduler);
}

unsigned __ballot_sync(unsigned, bool condition)
{
    static unsigned votes;
    votes = (votes & ~(1U << threadIdx.x)) | unsigned(condition) << threadIdx.x;
    __syncwarp();
    unsigned result = votes;
    __syncwarp();
    return result;
}

void live_as_lane()
{
    for (;; lanes_done++) {
        __syncwarp();
        lane_body();
    }
}

[[gnu::noinline]] void start_lane()
{
    static char stacks[warp_size][1 << 16];
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[threadIdx.x], 0, sizeof *stacks};
    makecontext(&context, live_as_lane, 0);
    if (!__builtin_setjmp(scheduler))
        setcontext(&context);
}

void run_warp()
{
    for (lanes_done = 0; lanes_done == 0;)
        for (threadIdx.x = 0; threadIdx.x < warp_size; threadIdx.x++)
            pass_turn(scheduler, lanes[threadIdx.x]);
    if (lanes_done != warp_size) {
        std::fputs("the lanes of a warp did not all reach a synchronisation\n", stderr);
        std::abort();
    }
}

struct Device {
    std::mutex mutex;
    std::condition_variable changed;
    std::deque<std::function<void()>> work;

    Device()
    {
        std::thread([this] { serve(); }).detach();
    }

    void serve()
    {
        for (threadIdx.x = 0; threadIdx.x < warp_size; threadIdx.x++)
            start_lane();
        for (std::unique_lock lock(mutex);; work.pop_front(), changed.notify_all()) {
            changed.wait(lock, [this] { return !work.empty(); });
            auto job = work.front();
            lock.unlock();
            job();
            lock.lock();
        }
    }

    CUresult enqueue(std::function<void()> job)
    {
        std::lock_guard lock(mutex);
        work.push_back(job);
        changed.notify_all();
        return CUDA_SUCCESS;
    }
} * device;

// Real memory does not come cleared either.
void *garbage(size_t bytes)
{
    return std::memset(std::malloc(bytes), 0xff, bytes);
}
} // namespace

using std::fabs, std::fmax, std::fmin, std::max, std::min;
#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
#define __popc __builtin_popcount
#define __fdividef(a, b) ((a) / (b))
#define __threadfence_system() std::atomic_thread_fence(std::memory_order_seq_cst)
#define rsqrtf(a) (1 / std::sqrt(a))
#define make_float4(...)                                                                           \
    float4                                                                                         \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define atomicAdd(address, value) __atomic_fetch_add(address, value, __ATOMIC_RELAXED)
#include "md/gpu/kernels.cl"

// Uploads and runs of pack are numbered. Each stream and event knows the last that it comes after.
static long inputs;
struct CUstream_st {
    long after = 0;
};
struct CUevent_st {
    long after = 0;
};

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
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) SUCCEED(*context = nullptr)
CUresult cuDevicePrimaryCtxRelease(CUdevice) SUCCEED()
CUresult cuCtxSetCurrent(CUcontext) SUCCEED()
CUresult cuCtxGetStreamPriorityRange(int *low, int *high) SUCCEED(*low = 0, *high = -1)
CUresult cuModuleUnload(CUmodule) SUCCEED()
CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned, int) SUCCEED(*stream = new CUstream_st)
CUresult cuStreamDestroy(CUstream stream) SUCCEED(delete stream)
CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned) SUCCEED(stream->after = max(stream->after, event->after))
CUresult cuEventCreate(CUevent *event, unsigned) SUCCEED(*event = new CUevent_st)
CUresult cuEventDestroy(CUevent event) SUCCEED(delete event)
CUresult cuEventRecord(CUevent event, CUstream stream) SUCCEED(event->after = stream->after)
CUresult cuMemAlloc(CUdeviceptr *to, size_t bytes) SUCCEED(*to = CUdeviceptr(garbage(bytes)))
CUresult cuMemFree(CUdeviceptr memory) SUCCEED(std::free((void *)memory))
CUresult cuMemHostAlloc(void **to, size_t bytes, unsigned) SUCCEED(*to = garbage(bytes))
CUresult cuMemFreeHost(void *memory) SUCCEED(std::free(memory))
CUresult cuMemHostGetDevicePointer(CUdeviceptr *to, void *at, unsigned) SUCCEED(*to = CUdeviceptr(at))
    // clang-format on

    static bool fails_in(const std::string &place)
{
    const char *chosen = std::getenv("SIMULATED_CUDA_FAULT");
    return chosen && place == chosen;
}

CUresult cuInit(unsigned)
{
    if (fails_in("start"))
        return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    if (fails_in("hidden"))
        return CUDA_ERROR_NO_DEVICE;
    device = device ? device : new Device;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *, const void *image)
{
    bool is_fatbin = std::memcmp(image, "\x50\xed\x55\xba", 4) == 0;
    return is_fatbin && !fails_in("load") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name)
{
    std::string wanted = name;
    *function = wanted == "pack"              ? CUfunction(pack)
                : wanted == "forces"          ? CUfunction(forces)
                : wanted == "forces_and_sums" ? CUfunction(forces_and_sums)
                                              : nullptr;
    return *function ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuStreamSynchronize(CUstream)
{
    std::unique_lock lock(device->mutex);
    device->changed.wait(lock, [] { return device->work.empty(); });
    return CUDA_SUCCESS;
}

// The back end must get its forces by the patches' flags, so no event ever shows as complete.
CUresult cuEventQuery(CUevent)
{
    return fails_in("kernel") ? CUDA_ERROR_LAUNCH_FAILED : CUDA_ERROR_NOT_READY;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream)
{
    stream->after = ++inputs;
    return device->enqueue([=] { std::memcpy((void *)to, from, bytes); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned, unsigned, unsigned threads,
                        unsigned, unsigned, unsigned, CUstream stream, void **arguments, void **)
{
    if (blocks == 0 || threads != warp_size || stream->after != inputs)
        return CUDA_ERROR_INVALID_VALUE;
    if (function == CUfunction(pack))
        stream->after = ++inputs;
    if (fails_in("kernel"))
        return CUDA_SUCCESS;
    auto layout = *(device_layout *)arguments[0];
    auto system = *(int **)arguments[1], plan = *(int **)arguments[2],
         flags = *(int **)arguments[6];
    auto input = *(float **)arguments[3], scratch = *(float **)arguments[4];
    auto output = *(float **)arguments[5];
    auto constants = *(potential *)arguments[7];
    return device->enqueue([=] {
        lane_body = [=] {
            if (function == CUfunction(pack))
                pack(layout, system, plan, input, scratch);
            else
                ((decltype(&forces))function)(layout, system, plan, input, scratch, output, flags,
                                              constants);
        };
        // Backwards, because a GPU promises no order.
        for (blockIdx.x = blocks; blockIdx.x-- > 0;)
            run_warp();
    });
}

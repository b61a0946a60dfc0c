// CUDA's side of the kernels' dialect, on the CPU. The lanes of a warp are coroutines, which take
// turns at each synchronisation.
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>

namespace
{
constexpr unsigned warp_size = 32;
struct {
    unsigned x;
} threadIdx, blockIdx;

// A context only starts a lane. The turns go by jumps, which unlike swapcontext need no system
// call.
void *scheduler[5], *lanes[warp_size][5];
std::function<void()> lane_body;
unsigned lanes_done;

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
    pass_turn(lanes[threadIdx.x % warp_size], scheduler);
}

unsigned __ballot_sync(unsigned, bool condition)
{
    static unsigned votes;
    unsigned lane = threadIdx.x % warp_size;
    votes = (votes & ~(1U << lane)) | unsigned(condition) << lane;
    __syncwarp();
    unsigned result = votes;
    __syncwarp();
    return result;
}

template <typename Number, typename Term> Number atomicAdd(Number *address, Term term)
{
    Number before = *address;
    *address += term;
    return before;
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

void start_lanes()
{
    for (threadIdx.x = 0; threadIdx.x < warp_size; threadIdx.x++)
        start_lane();
}

void run_warp(unsigned first_thread)
{
    for (lanes_done = 0; lanes_done == 0;)
        for (threadIdx.x = first_thread; threadIdx.x < first_thread + warp_size; threadIdx.x++)
            pass_turn(scheduler, lanes[threadIdx.x % warp_size]);
    if (lanes_done != warp_size) {
        std::fputs("the lanes of a warp did not all reach a synchronisation\n", stderr);
        std::abort();
    }
}
} // namespace

using std::exp, std::fabs, std::floor, std::fmax, std::fmin, std::max, std::min;
#undef __global__
#undef __device__
#undef __forceinline__
#undef __shared__
#undef __launch_bounds__
#define __CUDACC__
#define __global__
#define __device__
#define __forceinline__ inline
#define __shared__ static
#define __launch_bounds__(...)
#define __popc __builtin_popcount
#define __fdividef(a, b) ((a) / (b))
#define __float2ll_rn std::llrint
#define rsqrtf(a) (1 / std::sqrt(a))

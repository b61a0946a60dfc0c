/* The words and the few operations in which CUDA and OpenCL differ. */

#ifdef __CUDACC__
#define BLOCK_WARPS CUDA_BLOCK_WARPS
/* That leaves a thread 128 registers. */
#define KERNEL                                                                                     \
    extern "C" __global__ __launch_bounds__(BLOCK_WARPS * WARP_LANES, 16 / BLOCK_WARPS) void
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define RESTRICT __restrict__
#define LANE ((int)threadIdx.x % WARP_LANES)
#define WARP_IN_BLOCK ((int)threadIdx.x / WARP_LANES)
#define BLOCK ((int)blockIdx.x)
#define IS_SPARE_WARP (WARP >= layout.end) /* it only fills the last block */
#define FLOAT4 make_float4
#define SYNCHRONISE() __syncwarp()
#define COUNT_BITS __popc
#define INVERSE_ROOT rsqrtf
#define DIVIDE __fdividef
#define ADD_INT atomicAdd
#define ADD_FIXED(address, value) atomicAdd((unsigned long long *)(address), __float2ll_rn(value))
typedef long long fixed64;
#else
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
/* OpenCL's barrier is for a whole work-group. */
#define BLOCK_WARPS 1
#define KERNEL __kernel __attribute__((reqd_work_group_size(WARP_LANES, 1, 1))) void
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define RESTRICT restrict
#define LANE ((int)get_local_id(0))
#define WARP_IN_BLOCK 0
#define BLOCK ((int)get_group_id(0))
#define IS_SPARE_WARP false
#define FLOAT4 (float4)
#define SYNCHRONISE() barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT_BITS popcount
#define INVERSE_ROOT rsqrt
#define DIVIDE(a, b) ((a) / (b))
#define ADD_INT atomic_add
#define ADD_FIXED(address, value) atom_add(address, convert_long(rint(value)))
typedef long fixed64;
#endif

#define WARP (layout.first + BLOCK * BLOCK_WARPS + WARP_IN_BLOCK)
#define ARRAY(type, buffer, name) ((GLOBAL type *)((buffer) + layout.name))

/* Every kernel takes all the buffers, in the order of enum device_buffer. */
#define PARAMETERS                                                                                 \
    const struct device_layout layout, GLOBAL const int *RESTRICT system,                          \
        GLOBAL const int *RESTRICT plan, GLOBAL const float *RESTRICT input,                       \
        GLOBAL float *RESTRICT slots, GLOBAL struct device_chunk *RESTRICT local_list,             \
        GLOBAL struct device_chunk *RESTRICT remote_list, GLOBAL int *RESTRICT tally,              \
        GLOBAL float *RESTRICT accumulators, GLOBAL float *RESTRICT mesh,                          \
        GLOBAL float *RESTRICT output
#define ARGUMENTS                                                                                  \
    layout, system, plan, input, slots, local_list, remote_list, tally, accumulators, mesh, output

/* The lanes for which the condition holds, as bits. All lanes must call this together. */
FUNCTION unsigned vote(LOCAL unsigned *votes, bool condition)
{
#ifdef __CUDACC__
    return __ballot_sync(~0U, condition);
#else
    SYNCHRONISE();
    if (LANE == 0)
        *votes = 0;
    SYNCHRONISE();
    if (condition)
        atomic_or(votes, 1U << LANE);
    SYNCHRONISE();
    return *votes;
#endif
}

FUNCTION void add_float(GLOBAL float *address, float value)
{
#ifdef __CUDACC__
    atomicAdd(address, value);
#else
    volatile GLOBAL int *bits = (volatile GLOBAL int *)address;
    for (int seen = *bits, before = ~seen; seen != before;) {
        before = seen;
        seen = atomic_cmpxchg(bits, before, as_int(as_float(before) + value));
    }
#endif
}

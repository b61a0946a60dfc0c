/* The words and the two operations in which CUDA and OpenCL differ. */

#ifdef __CUDACC__
/* Only the largest GPUs hold 32 blocks on a multiprocessor. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define RESIDENT_BLOCKS 32
#else
#define RESIDENT_BLOCKS 16
#endif
#define KERNEL extern "C" __global__ __launch_bounds__(TILE_ATOMS, RESIDENT_BLOCKS)
#define FUNCTION static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__
#define LANE ((int)threadIdx.x)
#define WORK_GROUP ((int)blockIdx.x)
#define FLOAT4 make_float4
#define SYNCHRONISE() __syncwarp()
#define COUNT_BITS __popc
#define INVERSE_ROOT rsqrtf
#define DIVIDE __fdividef
typedef unsigned long long bits64;
#else
#define KERNEL __kernel __attribute__((reqd_work_group_size(TILE_ATOMS, 1, 1)))
#define FUNCTION static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local
#define LANE ((int)get_local_id(0))
#define WORK_GROUP ((int)get_group_id(0))
#define FLOAT4 (float4)
#define SYNCHRONISE() barrier(CLK_LOCAL_MEM_FENCE)
#define COUNT_BITS popcount
#define INVERSE_ROOT rsqrt
#define DIVIDE(a, b) ((a) / (b))
typedef ulong bits64;
#endif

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

/* OpenCL 1.2 cannot show memory to the host while a kernel runs. There the host cuts a launch into
 * batches instead. */
FUNCTION void announce(GLOBAL int *groups_done, int groups, GLOBAL int *flag, int step)
{
#ifdef __CUDACC__
    __threadfence_system();
    SYNCHRONISE();
    if (LANE == 0 && atomicAdd(groups_done, 1) == groups - 1) {
        __threadfence_system();
        *(volatile int *)flag = step;
    }
#endif
}

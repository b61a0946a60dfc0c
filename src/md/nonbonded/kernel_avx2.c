/* The kernels for AVX2 with FMA. */
#include "md/nonbonded/internal.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 8
#define INTERLEAVED 1
#define PIPELINED true
#define SIMD_TARGET __attribute__((target("avx2,fma,popcnt")))
#define SIMD_INLINE static inline SIMD_TARGET __attribute__((always_inline))

typedef float vector __attribute__((vector_size(32)));
typedef int32_t lane_mask __attribute__((vector_size(32)));

/* Floats that are not negative are ordered like the integers with the same bits, and integer
 * comparisons leave the multipliers free. */
SIMD_INLINE lane_mask less(vector a, vector b)
{
    return (lane_mask)a < (lane_mask)b;
}

SIMD_INLINE vector keep(lane_mask mask, vector a)
{
    return (vector)(mask & (lane_mask)a);
}

SIMD_INLINE vector choose(lane_mask mask, vector a, vector b)
{
    return _mm256_blendv_ps(b, a, (vector)mask);
}

SIMD_INLINE lane_mask mask_from_bits(unsigned bits)
{
    const lane_mask each = {1, 2, 4, 8, 16, 32, 64, 128};
    return (each & (int32_t)bits) == each;
}

SIMD_INLINE unsigned mask_to_bits(lane_mask mask)
{
    return _mm256_movemask_ps((vector)mask);
}

SIMD_INLINE vector minimum(vector a, vector b)
{
    return (vector)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

SIMD_INLINE vector at_least_zero(vector a)
{
    return (vector)_mm256_max_epi32((__m256i)a, _mm256_setzero_si256());
}

/* As unsigned integers, negative floats lie above all others, in the order of their magnitudes. */
SIMD_INLINE vector at_least(vector a, vector bound)
{
    return (vector)_mm256_min_epu32((__m256i)a, (__m256i)bound);
}

SIMD_INLINE vector magnitude(vector a)
{
    return (vector)((lane_mask)a & INT32_MAX);
}

/* One Newton step takes the 12 bits of an estimate to 22 or more. */
SIMD_INLINE void invert(vector r2, vector *inverse, vector *inverse2)
{
    vector estimate = _mm256_rsqrt_ps(r2);
    *inverse = estimate * (3 - r2 * estimate * estimate);
    *inverse2 = *inverse * *inverse;
}

SIMD_INLINE vector divide(vector a, vector b)
{
    vector estimate = _mm256_rcp_ps(b);
    return a * estimate * (2 - b * estimate);
}

SIMD_INLINE vector sum_each(const vector v[LANES])
{
    vector low = _mm256_hadd_ps(_mm256_hadd_ps(v[0], v[1]), _mm256_hadd_ps(v[2], v[3]));
    vector high = _mm256_hadd_ps(_mm256_hadd_ps(v[4], v[5]), _mm256_hadd_ps(v[6], v[7]));
    return _mm256_permute2f128_ps(low, high, 0x21) + _mm256_blend_ps(low, high, 0xf0);
}

#include "md/nonbonded/simd_forces.h"
#include "md/nonbonded/simd_search.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const struct kernel kernel_avx2 = {"avx2", LANES, usable, search, run};
#endif

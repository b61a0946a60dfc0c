/* The kernels for AVX-512. */
#include "md/nonbonded/internal.h"

#ifdef __x86_64__
#include <immintrin.h>

#define LANES 16
#define INTERLEAVED 1
#define PIPELINED true
#define SIMD_TARGET __attribute__((target("avx512f,fma,popcnt")))
#define SIMD_INLINE static inline SIMD_TARGET __attribute__((always_inline))

typedef float vector __attribute__((vector_size(64)));
typedef __mmask16 lane_mask;

SIMD_INLINE lane_mask less(vector a, vector b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

SIMD_INLINE vector keep(lane_mask mask, vector a)
{
    return _mm512_maskz_mov_ps(mask, a);
}

SIMD_INLINE vector choose(lane_mask mask, vector a, vector b)
{
    return _mm512_mask_blend_ps(mask, b, a);
}

SIMD_INLINE lane_mask mask_from_bits(unsigned bits)
{
    return (lane_mask)bits;
}

SIMD_INLINE unsigned mask_to_bits(lane_mask mask)
{
    return mask;
}

SIMD_INLINE vector minimum(vector a, vector b)
{
    return _mm512_min_ps(a, b);
}

SIMD_INLINE vector at_least_zero(vector a)
{
    return _mm512_max_ps(a, _mm512_setzero_ps());
}

SIMD_INLINE vector at_least(vector a, vector bound)
{
    return _mm512_max_ps(a, bound);
}

SIMD_INLINE vector magnitude(vector a)
{
    return _mm512_abs_ps(a);
}

/* One Newton step takes the 14 bits of an estimate to full precision. */
SIMD_INLINE void invert(vector r2, vector *inverse, vector *inverse2)
{
    vector estimate = _mm512_rsqrt14_ps(r2);
    *inverse = estimate * (3 - r2 * estimate * estimate);
    *inverse2 = *inverse * *inverse;
}

SIMD_INLINE vector divide(vector a, vector b)
{
    vector estimate = _mm512_rcp14_ps(b);
    return a * estimate * (2 - b * estimate);
}

/* The sums of neighbouring lanes of a, then those of b. */
SIMD_INLINE vector sum_pairs(vector a, vector b)
{
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odd = _mm512_add_epi32(even, _mm512_set1_epi32(1));
    return _mm512_permutex2var_ps(a, even, b) + _mm512_permutex2var_ps(a, odd, b);
}

SIMD_INLINE vector sum_fours(const vector v[4])
{
    return sum_pairs(sum_pairs(v[0], v[1]), sum_pairs(v[2], v[3]));
}

SIMD_INLINE vector sum_each(const vector v[LANES])
{
    vector quarters[4] = {sum_fours(v), sum_fours(v + 4), sum_fours(v + 8), sum_fours(v + 12)};
    return sum_fours(quarters);
}

#include "md/nonbonded/simd_forces.h"
#include "md/nonbonded/simd_search.h"

static bool usable(void)
{
    return __builtin_cpu_supports("avx512f");
}

const struct kernel kernel_avx512 = {"avx512", LANES, usable, search, run};
#endif

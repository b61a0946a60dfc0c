/* The kernels for NEON, which every 64-bit Arm processor has. */
#include "md/nonbonded/internal.h"

#ifdef __aarch64__
#include <arm_neon.h>

#define LANES 4
#define INTERLEAVED 2
#define PIPELINED false
#define SIMD_TARGET
#define SIMD_INLINE static inline __attribute__((always_inline))

typedef float32x4_t vector;
typedef uint32x4_t lane_mask;

static const lane_mask lane_bits = {1, 2, 4, 8};

SIMD_INLINE lane_mask less(vector a, vector b)
{
    return vcltq_f32(a, b);
}

SIMD_INLINE vector keep(lane_mask mask, vector a)
{
    return vreinterpretq_f32_u32(mask & vreinterpretq_u32_f32(a));
}

SIMD_INLINE vector choose(lane_mask mask, vector a, vector b)
{
    return vbslq_f32(mask, a, b);
}

SIMD_INLINE lane_mask mask_from_bits(unsigned bits)
{
    return vtstq_u32(vdupq_n_u32(bits), lane_bits);
}

SIMD_INLINE unsigned mask_to_bits(lane_mask mask)
{
    return vaddvq_u32(mask & lane_bits);
}

SIMD_INLINE vector minimum(vector a, vector b)
{
    return vminq_f32(a, b);
}

SIMD_INLINE vector at_least_zero(vector a)
{
    return vmaxq_f32(a, vdupq_n_f32(0));
}

SIMD_INLINE vector at_least(vector a, vector bound)
{
    return vmaxq_f32(a, bound);
}

SIMD_INLINE vector magnitude(vector a)
{
    return vabsq_f32(a);
}

/* Two Newton steps take the 8 bits of an estimate to full precision. */
SIMD_INLINE void invert(vector r2, vector *inverse, vector *inverse2)
{
    vector estimate = vrsqrteq_f32(r2);
    estimate *= vrsqrtsq_f32(r2 * estimate, estimate);
    *inverse = estimate * (3 - r2 * estimate * estimate);
    *inverse2 = *inverse * *inverse;
}

SIMD_INLINE vector divide(vector a, vector b)
{
    vector estimate = vrecpeq_f32(b);
    estimate *= vrecpsq_f32(b, estimate);
    return a * estimate * vrecpsq_f32(b, estimate);
}

SIMD_INLINE vector sum_each(const vector v[LANES])
{
    return vpaddq_f32(vpaddq_f32(v[0], v[1]), vpaddq_f32(v[2], v[3]));
}

#include "md/nonbonded/simd_forces.h"
#include "md/nonbonded/simd_search.h"

static bool usable(void)
{
    return true;
}

const struct kernel kernel_neon = {"neon", LANES, usable, search, run};
#endif

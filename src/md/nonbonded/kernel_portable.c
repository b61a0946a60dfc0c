/* The kernels in the compiler's generic vectors, for any other processor. */
#include <math.h>

#include "md/nonbonded/internal.h"

#define LANES 4
#define INTERLEAVED 2
#define PIPELINED false
#define SIMD_TARGET
#define SIMD_INLINE static inline __attribute__((always_inline))

typedef float vector __attribute__((vector_size(16)));
typedef int32_t lane_mask __attribute__((vector_size(16)));

static const lane_mask lane_bits = {1, 2, 4, 8};

SIMD_INLINE lane_mask less(vector a, vector b)
{
    return a < b;
}

SIMD_INLINE vector keep(lane_mask mask, vector a)
{
    return (vector)(mask & (lane_mask)a);
}

SIMD_INLINE vector choose(lane_mask mask, vector a, vector b)
{
    return (vector)((mask & (lane_mask)a) | (~mask & (lane_mask)b));
}

SIMD_INLINE lane_mask mask_from_bits(unsigned bits)
{
    return (lane_bits & (int32_t)bits) == lane_bits;
}

SIMD_INLINE unsigned mask_to_bits(lane_mask mask)
{
    mask &= lane_bits;
    return mask[0] | mask[1] | mask[2] | mask[3];
}

SIMD_INLINE vector minimum(vector a, vector b)
{
    return choose(a < b, a, b);
}

SIMD_INLINE vector at_least_zero(vector a)
{
    return keep(a > 0, a);
}

SIMD_INLINE vector at_least(vector a, vector bound)
{
    /* Compilers find the one instruction for this, which they miss in a choice by mask. */
    vector greater;
    for (int lane = 0; lane < LANES; lane++)
        greater[lane] = a[lane] > bound[lane] ? a[lane] : bound[lane];
    return greater;
}

SIMD_INLINE vector magnitude(vector a)
{
    return (vector)((lane_mask)a & INT32_MAX);
}

/* Generic vectors have no estimates, and starting from the bits of r2 takes three Newton steps. */
SIMD_INLINE void invert(vector r2, vector *inverse, vector *inverse2)
{
    vector square = 4 / r2;
    *inverse2 = square;
    *inverse = (vector){sqrtf(square[0]), sqrtf(square[1]), sqrtf(square[2]), sqrtf(square[3])};
}

SIMD_INLINE vector divide(vector a, vector b)
{
    return a / b;
}

SIMD_INLINE vector sum_pairs(vector a, vector b)
{
    return (vector){a[0], a[2], b[0], b[2]} + (vector){a[1], a[3], b[1], b[3]};
}

SIMD_INLINE vector sum_each(const vector v[LANES])
{
    return sum_pairs(sum_pairs(v[0], v[1]), sum_pairs(v[2], v[3]));
}

#include "md/nonbonded/simd_forces.h"
#include "md/nonbonded/simd_search.h"

static bool usable(void)
{
    return true;
}

const struct kernel kernel_portable = {"portable", LANES, usable, search, run};

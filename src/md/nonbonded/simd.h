/* The vector vocabulary of the kernels. A file for one instruction set defines, before including
 * simd_search.h and simd_forces.h:
 *
 *   LANES, INTERLEAVED   the floats in a vector, and the rows that the kernel handles at once
 *   PIPELINED            whether it overlaps the stages of successive rows
 *   SIMD_TARGET          the attribute that lets a function use the instruction set
 *   SIMD_INLINE          the same for a function that is always inlined
 *   vector, lane_mask    types with the usual operators
 *   less(a, b)           for a and b that are not negative
 *   keep(mask, a)        a where the mask is set, and 0 elsewhere even if a is NaN
 *   choose(mask, a, b), mask_from_bits, mask_to_bits, minimum, at_least_zero, magnitude
 *   at_least(a, bound)   the greater, for a negative bound
 *   invert(r2, &inverse, &inverse2)    2 / r and 4 / r^2, right to the last two or three bits
 *   divide(a, b)         as right as those
 *   sum_each(vectors)    lane k is the sum of the lanes of vectors[k] */
#ifndef MD_NONBONDED_SIMD_H
#define MD_NONBONDED_SIMD_H

#include "md/nonbonded/internal.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name being declared. */
#define EACH_ROW(name) _Pragma("GCC unroll 8") for (int name = 0; name < INTERLEAVED; name++)
#define EACH_AXIS(name) _Pragma("GCC unroll 3") for (int name = 0; name < 3; name++)
#define EACH_LANE(name) _Pragma("GCC unroll 16") for (int name = 0; name < LANES; name++)
/* NOLINTEND(bugprone-macro-parentheses) */

SIMD_INLINE vector splat(float value)
{
    /* Unlike adding 0, subtracting it changes no float, so it compiles to nothing. */
    return value - (vector){0};
}

SIMD_INLINE double sum_lanes(vector lanes)
{
    double sum = 0;
    EACH_LANE (lane)
        sum += lanes[lane];
    return sum;
}

#endif

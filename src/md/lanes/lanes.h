/* Short vectors for the PME, bonded and constraint kernels, on the compiler's vector extensions.
 *
 * A kernel's source is compiled twice: for any processor, where the compiler maps these types on
 * what it has, and with LANES_AVX2. Only kernel sources include this file. */
#ifndef MD_LANES_LANES_H
#define MD_LANES_LANES_H

#include "md/lanes/choice.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#ifdef LANES_AVX2
#include <immintrin.h>
#endif

/* Arguments that are constants at the call select a specialised loop. */
#define LANES_INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats4 __attribute__((vector_size(16), may_alias));
typedef float floats8 __attribute__((vector_size(32), may_alias));
typedef int32_t ints4 __attribute__((vector_size(16), may_alias));
typedef int32_t ints8 __attribute__((vector_size(32), may_alias));
typedef uint32_t unsigneds4 __attribute__((vector_size(16), may_alias));
typedef double doubles2 __attribute__((vector_size(16), may_alias));
typedef double doubles4 __attribute__((vector_size(32), may_alias));
typedef int64_t longs4 __attribute__((vector_size(32), may_alias));

/* The same at any address. */
typedef float loose_floats4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef float loose_floats8 __attribute__((vector_size(32), aligned(4), may_alias));
typedef double loose_doubles2 __attribute__((vector_size(16), aligned(8), may_alias));

#define FLOATS4_AT(address) (*(loose_floats4 *)(address))
#define FLOATS8_AT(address) (*(loose_floats8 *)(address))
#define DOUBLES2_AT(address) (*(loose_doubles2 *)(address))

/* Lanes are numbered through both arguments. */
#if defined(__clang__) || __GNUC__ >= 12
#define SHUFFLE8(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#define SHUFFLE4(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#define SHUFFLE_DOUBLES(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE8(a, b, ...) __builtin_shuffle(a, b, (ints8){__VA_ARGS__})
#define SHUFFLE4(a, b, ...) __builtin_shuffle(a, b, (ints4){__VA_ARGS__})
#define SHUFFLE_DOUBLES(a, b, ...) __builtin_shuffle(a, b, (longs4){__VA_ARGS__})
#endif

LANES_INLINE floats8 floats_all(float value)
{
    return (floats8){value, value, value, value, value, value, value, value};
}

LANES_INLINE floats8 floats_join(floats4 low, floats4 high)
{
#ifdef LANES_AVX2
    return _mm256_insertf128_ps(_mm256_castps128_ps256(low), high, 1);
#else
    return (floats8){low[0], low[1], low[2], low[3], high[0], high[1], high[2], high[3]};
#endif
}

LANES_INLINE floats4 floats_low(floats8 a)
{
#ifdef LANES_AVX2
    return _mm256_castps256_ps128(a);
#else
    return (floats4){a[0], a[1], a[2], a[3]};
#endif
}

LANES_INLINE floats4 floats_high(floats8 a)
{
#ifdef LANES_AVX2
    return _mm256_extractf128_ps(a, 1);
#else
    return (floats4){a[4], a[5], a[6], a[7]};
#endif
}

/* All ones where a < b. Compilers split arithmetic on over-wide vectors in halves, but make scalars
 * of their comparisons. */
LANES_INLINE ints8 floats_less(floats8 a, floats8 b)
{
#ifdef LANES_AVX2
    return a < b;
#else
    return (ints8)floats_join((floats4)(floats_low(a) < floats_low(b)),
                              (floats4)(floats_high(a) < floats_high(b)));
#endif
}

/* Each lane of `mask` is all ones or all zeros. */
LANES_INLINE floats8 floats_select(ints8 mask, floats8 chosen, floats8 otherwise)
{
#ifdef LANES_AVX2
    return _mm256_blendv_ps(otherwise, chosen, (floats8)mask);
#else
    return (floats8)((mask & (ints8)chosen) | (~mask & (ints8)otherwise));
#endif
}

LANES_INLINE floats8 floats_root(floats8 a)
{
#ifdef LANES_AVX2
    return _mm256_sqrt_ps(a);
#else
    for (int lane = 0; lane < 8; lane++)
        a[lane] = sqrtf(a[lane]);
    return a;
#endif
}

LANES_INLINE double floats_total(floats8 a)
{
    doubles4 pairs = __builtin_convertvector(floats_low(a), doubles4) +
                     __builtin_convertvector(floats_high(a), doubles4);
    return (pairs[0] + pairs[1]) + (pairs[2] + pairs[3]);
}

LANES_INLINE doubles4 doubles_all(double value)
{
    return (doubles4){value, value, value, value};
}

LANES_INLINE doubles4 doubles_join(doubles2 low, doubles2 high)
{
    return (doubles4)floats_join((floats4)low, (floats4)high);
}

LANES_INLINE doubles4 doubles_root(doubles4 a)
{
#ifdef LANES_AVX2
    return _mm256_sqrt_pd(a);
#else
    return (doubles4){sqrt(a[0]), sqrt(a[1]), sqrt(a[2]), sqrt(a[3])};
#endif
}

/* Has bit i set unless |a[i]| < limit[i], so also for a lane that is not a number. */
LANES_INLINE int doubles_beyond(doubles4 a, doubles4 limit)
{
    doubles4 size = (doubles4)((longs4)a & INT64_MAX);
#ifdef LANES_AVX2
    return _mm256_movemask_pd(_mm256_cmp_pd(size, limit, _CMP_NLT_UQ));
#else
    int bits = 0;
    for (int lane = 0; lane < 4; lane++)
        bits |= !(size[lane] < limit[lane]) << lane;
    return bits;
#endif
}

/* The nearest integers modulo 2^32, for sizes below 2^51: adding 1.5 * 2^52 leaves them in the low
 * bits of the significand. */
LANES_INLINE unsigneds4 doubles_wrapped(doubles4 a)
{
    floats8 words = (floats8)(a + 0x1.8p52);
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    return (unsigneds4)SHUFFLE4(floats_low(words), floats_high(words), 0, 2, 4, 6);
#else
    return (unsigneds4)SHUFFLE4(floats_low(words), floats_high(words), 1, 3, 5, 7);
#endif
}

#endif

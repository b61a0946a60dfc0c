#include "datatype/element.h"

#include "util/copy.h"

#include <float.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */

#define KERNEL(name, type, expression)                                                             \
    static void name(char *target, const char *origin, int64_t bytes)                              \
    {                                                                                              \
        for (int64_t at = 0; at < bytes; at += sizeof(type)) {                                     \
            type a, b;                                                                             \
            memcpy(&a, target + at, sizeof a);                                                     \
            memcpy(&b, origin + at, sizeof b);                                                     \
            a = (type)(expression);                                                                \
            memcpy(target + at, &a, sizeof a);                                                     \
        }                                                                                          \
    }

/* As in MPICH and Open MPI, the origin's value wins unless the target's is strictly better. So a
 * NaN gets in, and so does the sign of a zero. */
#define ORDER_KERNELS(name, type)                                                                  \
    KERNEL(min_##name, type, a < b ? a : b)                                                        \
    KERNEL(max_##name, type, a > b ? a : b)

#define LOGICAL_KERNELS(name, type)                                                                \
    KERNEL(land_##name, type, a != 0 && b != 0)                                                    \
    KERNEL(lor_##name, type, a != 0 || b != 0)                                                     \
    KERNEL(lxor_##name, type, (a != 0) != (b != 0))

/* Signed integers use these too: they wrap in the same way, and without undefined behaviour. */
#define INTEGER_KERNELS(bits, signed_type, type)                                                   \
    KERNEL(sum_##bits, type, a + b)                                                                \
    KERNEL(prod_##bits, type, 1U * a * b)                                                          \
    ORDER_KERNELS(u##bits, type)                                                                   \
    ORDER_KERNELS(i##bits, signed_type)                                                            \
    LOGICAL_KERNELS(bits, type)

#define COMPLEX_KERNELS(name, type)                                                                \
    KERNEL(sum_##name, type, a + b)                                                                \
    KERNEL(prod_##name, type, (a) * (b))

/* The standard has no logical operators on reals, but MPICH does. */
#define REAL_KERNELS(name, type)                                                                   \
    COMPLEX_KERNELS(name, type)                                                                    \
    ORDER_KERNELS(name, type)                                                                      \
    LOGICAL_KERNELS(name, type)

/* Here both libraries keep the target's value unless the origin's is strictly better. */
#define LOCATION_KERNEL(name, value_type, index_type, wins)                                        \
    static void name(char *target, const char *origin, int64_t bytes)                              \
    {                                                                                              \
        const int64_t size = sizeof(value_type) + sizeof(index_type);                              \
        for (int64_t at = 0; at < bytes; at += size) {                                             \
            value_type a, b;                                                                       \
            index_type i, j;                                                                       \
            memcpy(&a, target + at, sizeof a);                                                     \
            memcpy(&b, origin + at, sizeof b);                                                     \
            memcpy(&i, target + at + sizeof a, sizeof i);                                          \
            memcpy(&j, origin + at + sizeof b, sizeof j);                                          \
            if (b wins a)                                                                          \
                memcpy(target + at, origin + at, size);                                            \
            else if (b == a && j < i)                                                              \
                memcpy(target + at + sizeof a, &j, sizeof j);                                      \
        }                                                                                          \
    }

#define PAIR_KERNELS(name, value_type, index_type)                                                 \
    LOCATION_KERNEL(minloc_##name, value_type, index_type, <)                                      \
    LOCATION_KERNEL(maxloc_##name, value_type, index_type, >)

#define ARITHMETIC(name) [OP_SUM] = sum_##name, [OP_PROD] = prod_##name
#define ORDER(name) [OP_MIN] = min_##name, [OP_MAX] = max_##name
#define LOGICAL(name) [OP_LAND] = land_##name, [OP_LOR] = lor_##name, [OP_LXOR] = lxor_##name
#define BITWISE [OP_BAND] = band, [OP_BOR] = bor, [OP_BXOR] = bxor
/* Open MPI compares and swaps the bits of any type. */
#define SWAP [OP_SWAP_IF_EQUAL] = swap_if_equal
#define INTEGER(sign, bits) ARITHMETIC(bits), ORDER(sign##bits), LOGICAL(bits), BITWISE, SWAP
#define REAL(name) ARITHMETIC(name), ORDER(name), LOGICAL(name), SWAP
#define COMPLEX(name) ARITHMETIC(name), SWAP
#define PAIR(name) [OP_MINLOC] = minloc_##name, [OP_MAXLOC] = maxloc_##name

/* NOLINTEND(bugprone-macro-parentheses) */

/* A word at a time, so that a target that watches its own memory never sees half of a change. */
static inline void combine_bits(char *target, const char *origin, int64_t bytes, kernel *by_8,
                                kernel *by_4, kernel *by_1)
{
    (bytes % 8 == 0 ? by_8 : bytes % 4 == 0 ? by_4 : by_1)(target, origin, bytes);
}

#define BITWISE_KERNEL(name, expression)                                                           \
    KERNEL(name##_8, uint8_t, expression)                                                          \
    KERNEL(name##_32, uint32_t, expression)                                                        \
    KERNEL(name##_64, uint64_t, expression)                                                        \
    static void name(char *target, const char *origin, int64_t bytes)                              \
    {                                                                                              \
        combine_bits(target, origin, bytes, name##_64, name##_32, name##_8);                       \
    }

BITWISE_KERNEL(band, (a) & (b))
BITWISE_KERNEL(bor, a | b)
BITWISE_KERNEL(bxor, a ^ b)

INTEGER_KERNELS(8, int8_t, uint8_t)
INTEGER_KERNELS(16, int16_t, uint16_t)
INTEGER_KERNELS(32, int32_t, uint32_t)
INTEGER_KERNELS(64, int64_t, uint64_t)
KERNEL(sum_128, __uint128_t, a + b)
KERNEL(prod_128, __uint128_t, (a) * (b))
ORDER_KERNELS(i128, __int128_t)
LOGICAL_KERNELS(128, __uint128_t)

REAL_KERNELS(float, float)
REAL_KERNELS(double, double)
REAL_KERNELS(long_double, long double)
COMPLEX_KERNELS(float_complex, float _Complex)
COMPLEX_KERNELS(double_complex, double _Complex)
COMPLEX_KERNELS(long_double_complex, long double _Complex)
#ifdef __FLT16_MAX__
REAL_KERNELS(half, _Float16)
#endif
#ifdef __FLT128_MAX__
REAL_KERNELS(quad, _Float128)
COMPLEX_KERNELS(quad_complex, _Float128 _Complex)
#endif

PAIR_KERNELS(short_int, short, int)
PAIR_KERNELS(int_int, int, int)
PAIR_KERNELS(long_int, long, int)
PAIR_KERNELS(float_int, float, int)
PAIR_KERNELS(double_int, double, int)
PAIR_KERNELS(long_double_int, long double, int)
PAIR_KERNELS(float_float, float, float)
PAIR_KERNELS(double_double, double, double)

static void swap_if_equal(char *target, const char *origin, int64_t bytes)
{
    if (memcmp(target, origin + bytes, bytes) == 0)
        copy_storing_once(target, origin, bytes);
}

const struct element_kind element_kinds[ELEMENTS] = {
    [ELEMENT_NONE] = {.size = 1},
    [ELEMENT_MIXED] = {.size = 1},
    [ELEMENT_OPAQUE] = {.size = 1},
    [ELEMENT_BYTE] = {1, {INTEGER(u, 8)}}, /* as in Open MPI */
    [ELEMENT_INT8] = {1, {INTEGER(i, 8)}},
    [ELEMENT_INT16] = {2, {INTEGER(i, 16)}},
    [ELEMENT_INT32] = {4, {INTEGER(i, 32)}},
    [ELEMENT_INT64] = {8, {INTEGER(i, 64)}},
    [ELEMENT_INT128] = {16, {INTEGER(i, 128)}},
    [ELEMENT_UINT8] = {1, {INTEGER(u, 8)}},
    [ELEMENT_UINT16] = {2, {INTEGER(u, 16)}},
    [ELEMENT_UINT32] = {4, {INTEGER(u, 32)}},
    [ELEMENT_UINT64] = {8, {INTEGER(u, 64)}},
    [ELEMENT_BOOL] = {1, {LOGICAL(8), SWAP}},
#ifdef __FLT16_MAX__
    [ELEMENT_HALF] = {2, {REAL(half)}},
#else
    [ELEMENT_HALF] = {.size = 2},
#endif
    [ELEMENT_FLOAT] = {sizeof(float), {REAL(float)}},
    [ELEMENT_DOUBLE] = {sizeof(double), {REAL(double)}},
    [ELEMENT_LONG_DOUBLE] = {sizeof(long double), {REAL(long_double)}},
    [ELEMENT_FLOAT_COMPLEX] = {2 * sizeof(float), {COMPLEX(float_complex)}},
    [ELEMENT_DOUBLE_COMPLEX] = {2 * sizeof(double), {COMPLEX(double_complex)}},
    [ELEMENT_LONG_DOUBLE_COMPLEX] = {2 * sizeof(long double), {COMPLEX(long_double_complex)}},
#ifdef __FLT128_MAX__
    [ELEMENT_QUAD] = {16, {REAL(quad)}},
    [ELEMENT_QUAD_COMPLEX] = {32, {COMPLEX(quad_complex)}},
#else
    [ELEMENT_QUAD] = {.size = 16},
    [ELEMENT_QUAD_COMPLEX] = {.size = 32},
#endif
    [ELEMENT_SHORT_INT] = {sizeof(short) + sizeof(int), {PAIR(short_int)}},
    [ELEMENT_INT_INT] = {2 * sizeof(int), {PAIR(int_int), SWAP}},
    [ELEMENT_LONG_INT] = {sizeof(long) + sizeof(int), {PAIR(long_int), SWAP}},
    [ELEMENT_FLOAT_INT] = {sizeof(float) + sizeof(int), {PAIR(float_int), SWAP}},
    [ELEMENT_DOUBLE_INT] = {sizeof(double) + sizeof(int), {PAIR(double_int), SWAP}},
    [ELEMENT_LONG_DOUBLE_INT] = {sizeof(long double) + sizeof(int), {PAIR(long_double_int), SWAP}},
    [ELEMENT_FLOAT_FLOAT] = {2 * sizeof(float), {PAIR(float_float), SWAP}},
    [ELEMENT_DOUBLE_DOUBLE] = {2 * sizeof(double), {PAIR(double_double), SWAP}},
};

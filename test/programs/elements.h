/* The predefined datatypes and operators, and a model of what each operator does to each type. */
#ifndef ELEMENTS_H
#define ELEMENTS_H

#include "harness.h"

#include <stddef.h>
#include <wchar.h>

/* The groups by which the standard says which operator applies to which type. */
enum group {
    C_INTEGER = 1,
    FORTRAN_INTEGER = 2,
    MULTI_LANGUAGE = 4,
    FLOATING = 8,
    COMPLEX = 16,
    LOGICAL = 32,
    BYTE = 64,
    PAIR = 128,
    TEXT = 256,
    INTEGER = C_INTEGER | FORTRAN_INTEGER | MULTI_LANGUAGE,
    SWAPPABLE = INTEGER | LOGICAL | BYTE,
};

enum encoding { ABSENT, SIGNED, UNSIGNED, REAL, QUAD };

struct part {
    enum encoding encoding;
    size_t bytes, offset;
};

/* Complex numbers and (value, index) pairs have two parts. */
struct element {
    const char *name;
    MPI_Datatype type;
    enum group group;
    struct part parts[2];
};

/* A long double holds any 64-bit integer exactly. */
struct value {
    long double parts[2];
};

struct reduction {
    const char *name;
    MPI_Op op;
    int groups;
};

/* clang-format off */
#define ONE(type, group, encoding, bytes) {#type, type, group, {{encoding, bytes, 0}}}
#define TWO(type, group, encoding, bytes) \
    {#type, type, group, {{encoding, bytes, 0}, {encoding, bytes, bytes}}}
#define WITH_INDEX(type, encoding, c_type) \
    {#type, type, PAIR, {{encoding, sizeof(c_type), 0}, \
                         {SIGNED, sizeof(int), offsetof(struct { c_type v; int i; }, i)}}}
#define REDUCTION(op, groups) {#op, op, groups}
/* clang-format on */

static const struct element elements[] = {
    ONE(MPI_SIGNED_CHAR, C_INTEGER, SIGNED, 1),
    ONE(MPI_UNSIGNED_CHAR, C_INTEGER, UNSIGNED, 1),
    ONE(MPI_SHORT, C_INTEGER, SIGNED, sizeof(short)),
    ONE(MPI_UNSIGNED_SHORT, C_INTEGER, UNSIGNED, sizeof(short)),
    ONE(MPI_INT, C_INTEGER, SIGNED, sizeof(int)),
    ONE(MPI_UNSIGNED, C_INTEGER, UNSIGNED, sizeof(int)),
    ONE(MPI_LONG, C_INTEGER, SIGNED, sizeof(long)),
    ONE(MPI_UNSIGNED_LONG, C_INTEGER, UNSIGNED, sizeof(long)),
    ONE(MPI_LONG_LONG, C_INTEGER, SIGNED, sizeof(long long)),
    ONE(MPI_UNSIGNED_LONG_LONG, C_INTEGER, UNSIGNED, sizeof(long long)),
    ONE(MPI_INT8_T, C_INTEGER, SIGNED, 1),
    ONE(MPI_INT16_T, C_INTEGER, SIGNED, 2),
    ONE(MPI_INT32_T, C_INTEGER, SIGNED, 4),
    ONE(MPI_INT64_T, C_INTEGER, SIGNED, 8),
    ONE(MPI_UINT8_T, C_INTEGER, UNSIGNED, 1),
    ONE(MPI_UINT16_T, C_INTEGER, UNSIGNED, 2),
    ONE(MPI_UINT32_T, C_INTEGER, UNSIGNED, 4),
    ONE(MPI_UINT64_T, C_INTEGER, UNSIGNED, 8),
    ONE(MPI_INTEGER, FORTRAN_INTEGER, SIGNED, sizeof(MPI_Fint)),
    ONE(MPI_INTEGER1, FORTRAN_INTEGER, SIGNED, 1),
    ONE(MPI_INTEGER2, FORTRAN_INTEGER, SIGNED, 2),
    ONE(MPI_INTEGER4, FORTRAN_INTEGER, SIGNED, 4),
    ONE(MPI_INTEGER8, FORTRAN_INTEGER, SIGNED, 8),
    ONE(MPI_AINT, MULTI_LANGUAGE, SIGNED, sizeof(MPI_Aint)),
    ONE(MPI_OFFSET, MULTI_LANGUAGE, SIGNED, sizeof(MPI_Offset)),
    ONE(MPI_COUNT, MULTI_LANGUAGE, SIGNED, sizeof(MPI_Count)),
    ONE(MPI_FLOAT, FLOATING, REAL, 4),
    ONE(MPI_DOUBLE, FLOATING, REAL, 8),
    ONE(MPI_LONG_DOUBLE, FLOATING, REAL, sizeof(long double)),
    ONE(MPI_REAL, FLOATING, REAL, 4),
    ONE(MPI_DOUBLE_PRECISION, FLOATING, REAL, 8),
    ONE(MPI_REAL4, FLOATING, REAL, 4),
    ONE(MPI_REAL8, FLOATING, REAL, 8),
    TWO(MPI_C_FLOAT_COMPLEX, COMPLEX, REAL, 4),
    TWO(MPI_C_DOUBLE_COMPLEX, COMPLEX, REAL, 8),
    TWO(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX, REAL, sizeof(long double)),
    TWO(MPI_CXX_FLOAT_COMPLEX, COMPLEX, REAL, 4),
    TWO(MPI_CXX_DOUBLE_COMPLEX, COMPLEX, REAL, 8),
    TWO(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX, REAL, sizeof(long double)),
    TWO(MPI_COMPLEX, COMPLEX, REAL, 4),
    TWO(MPI_DOUBLE_COMPLEX, COMPLEX, REAL, 8),
    TWO(MPI_COMPLEX8, COMPLEX, REAL, 4),
    TWO(MPI_COMPLEX16, COMPLEX, REAL, 8),
#ifdef __FLT128_MAX__
    ONE(MPI_REAL16, FLOATING, QUAD, 16),
    TWO(MPI_COMPLEX32, COMPLEX, QUAD, 16),
#endif
    ONE(MPI_C_BOOL, LOGICAL, UNSIGNED, sizeof(bool)),
    ONE(MPI_CXX_BOOL, LOGICAL, UNSIGNED, sizeof(bool)),
    ONE(MPI_LOGICAL, LOGICAL, UNSIGNED, sizeof(MPI_Fint)),
#ifdef MPI_LOGICAL16
    ONE(MPI_LOGICAL1, LOGICAL, UNSIGNED, 1),
    ONE(MPI_LOGICAL8, LOGICAL, UNSIGNED, 8),
    ONE(MPI_LOGICAL16, LOGICAL, UNSIGNED, 16),
#endif
    ONE(MPI_BYTE, BYTE, UNSIGNED, 1),
    ONE(MPI_CHAR, TEXT, UNSIGNED, 1),
    ONE(MPI_CHARACTER, TEXT, UNSIGNED, 1),
    ONE(MPI_WCHAR, TEXT, UNSIGNED, sizeof(wchar_t)),
    WITH_INDEX(MPI_SHORT_INT, SIGNED, short),
    WITH_INDEX(MPI_2INT, SIGNED, int),
    WITH_INDEX(MPI_LONG_INT, SIGNED, long),
    WITH_INDEX(MPI_FLOAT_INT, REAL, float),
    WITH_INDEX(MPI_DOUBLE_INT, REAL, double),
    WITH_INDEX(MPI_LONG_DOUBLE_INT, REAL, long double),
    TWO(MPI_2INTEGER, PAIR, SIGNED, sizeof(MPI_Fint)),
    TWO(MPI_2REAL, PAIR, REAL, 4),
    TWO(MPI_2DOUBLE_PRECISION, PAIR, REAL, 8),
};

static const struct reduction reductions[] = {
    REDUCTION(MPI_MAX, INTEGER | FLOATING),
    REDUCTION(MPI_MIN, INTEGER | FLOATING),
    REDUCTION(MPI_SUM, INTEGER | FLOATING | COMPLEX),
    REDUCTION(MPI_PROD, INTEGER | FLOATING | COMPLEX),
    REDUCTION(MPI_LAND, C_INTEGER | LOGICAL),
    REDUCTION(MPI_LOR, C_INTEGER | LOGICAL),
    REDUCTION(MPI_LXOR, C_INTEGER | LOGICAL),
    REDUCTION(MPI_BAND, INTEGER | BYTE),
    REDUCTION(MPI_BOR, INTEGER | BYTE),
    REDUCTION(MPI_BXOR, INTEGER | BYTE),
    REDUCTION(MPI_MAXLOC, PAIR),
    REDUCTION(MPI_MINLOC, PAIR),
    REDUCTION(MPI_REPLACE, ~0),
    REDUCTION(MPI_NO_OP, ~0),
};

union scalar {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f;
    double d;
    long double ld;
#ifdef __FLT128_MAX__
    _Float128 quad;
#else
    long double quad;
#endif
};

static inline uint64_t bits_of(long double integer)
{
    return integer < 0 ? (uint64_t)(int64_t)integer : (uint64_t)integer;
}

/* The integer that the part holds when its low bits are `bits`. */
static inline long double integer_of(uint64_t bits, struct part part)
{
    int unused = part.bytes < 8 ? 64 - 8 * part.bytes : 0;
    if (part.encoding == SIGNED)
        return (int64_t)(bits << unused) >> unused;
    return bits << unused >> unused;
}

static inline long double load_part(struct part part, const char *memory)
{
    union scalar s;
    size_t bytes = part.bytes;
    memcpy(&s, memory + part.offset, bytes);
    if (part.encoding == QUAD)
        return s.quad;
    if (part.encoding == REAL)
        return bytes == 4 ? s.f : bytes == 8 ? s.d : s.ld;
    return integer_of(bytes == 1 ? s.u8 : bytes == 2 ? s.u16 : bytes == 4 ? s.u32 : s.u64, part);
}

static inline void store_part(struct part part, char *memory, long double number)
{
    union scalar s;
    memset(&s, 0, sizeof s);
    if (part.encoding == QUAD)
        s.quad = number;
    else if (part.encoding == REAL && part.bytes == 4)
        s.f = number;
    else if (part.encoding == REAL && part.bytes == 8)
        s.d = number;
    else if (part.encoding == REAL)
        s.ld = number;
    else if (part.bytes == 1)
        s.u8 = bits_of(number);
    else if (part.bytes == 2)
        s.u16 = bits_of(number);
    else if (part.bytes == 4)
        s.u32 = bits_of(number);
    else
        s.u64 = bits_of(number);
    memcpy(memory + part.offset, &s, part.bytes);
}

static inline void store(const struct element *element, char *memory, struct value value)
{
    for (int i = 0; i < 2 && element->parts[i].encoding; i++)
        store_part(element->parts[i], memory, value.parts[i]);
}

static inline bool holds(const struct element *element, const char *memory, struct value value)
{
    for (int i = 0; i < 2 && element->parts[i].encoding; i++)
        if (load_part(element->parts[i], memory) != value.parts[i])
            return false;
    return true;
}

/* Values whose sums and products are exact, with zeros for the logical operators, ties for
 * MPI_MAXLOC, and negative numbers and top bits to tell signed from unsigned. */
static inline struct value sample(const struct element *element, uint64_t seed)
{
    struct value value = {{0}};
    for (int i = 0; i < 2 && element->parts[i].encoding; i++) {
        struct part part = element->parts[i];
        uint64_t bits = random_next(&seed);
        if (element->group == LOGICAL)
            value.parts[i] = bits % 2;
        else if (element->group == PAIR)
            value.parts[i] = i == 0 ? (int)(bits % 3) - 1 : (int)(bits % 100);
        else if (part.encoding == REAL || part.encoding == QUAD)
            value.parts[i] = ((int)(bits % 201) - 100) / 4.0;
        else if (random_next(&seed) % 4 == 0)
            value.parts[i] = 0;
        else if (part.encoding == SIGNED)
            value.parts[i] = (int64_t)bits >> (64 - 4 * part.bytes);
        else
            value.parts[i] = integer_of(bits, part);
    }
    return value;
}

static inline uint64_t reduce_bits(MPI_Op op, uint64_t a, uint64_t b)
{
    if (op == MPI_SUM)
        return a + b;
    if (op == MPI_PROD)
        return a * b;
    if (op == MPI_LAND)
        return a && b;
    if (op == MPI_LOR)
        return a || b;
    if (op == MPI_LXOR)
        return !a != !b;
    if (op == MPI_BAND)
        return a & b;
    return op == MPI_BOR ? a | b : a ^ b;
}

/* What a target that held `old` holds after `op` with `operand`. */
static inline struct value reduce(const struct element *element, MPI_Op op, struct value old,
                                  struct value operand)
{
    const long double *a = old.parts, *b = operand.parts;
    if (op == MPI_NO_OP)
        return old;
    if (op == MPI_REPLACE)
        return operand;
    if ((op == MPI_MAXLOC || op == MPI_MINLOC) && a[0] == b[0])
        return a[1] < b[1] ? old : operand;
    if (op == MPI_MAX || op == MPI_MAXLOC)
        return a[0] > b[0] ? old : operand;
    if (op == MPI_MIN || op == MPI_MINLOC)
        return a[0] < b[0] ? old : operand;
    if (!(element->group & (FLOATING | COMPLEX))) {
        uint64_t bits = reduce_bits(op, bits_of(a[0]), bits_of(b[0]));
        return (struct value){{integer_of(bits, element->parts[0])}};
    }
    if (op == MPI_SUM)
        return (struct value){{a[0] + b[0], a[1] + b[1]}};
    return (struct value){{a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]}};
}

/* For calls that name no communicator, whose errors MPI-4 has moved from the world. */
static inline void handle_errors_with(MPI_Errhandler handler)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

/* An MPI that lacks an optional type makes it null, or gives it no size. */
static inline bool host_has(MPI_Datatype type)
{
    int bytes = 0;
    /* Intel MPI's ABI library takes one that it lacks for an error. */
    handle_errors_with(MPI_ERRORS_RETURN);
    if (type != MPI_DATATYPE_NULL)
        MPI_Type_size(type, &bytes);
    handle_errors_with(MPI_ERRORS_ARE_FATAL);
    return bytes > 0;
}

#endif

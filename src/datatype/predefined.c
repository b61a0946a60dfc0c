#include "datatype/predefined.h"

#include "util/base.h"

#include <float.h>
#include <limits.h>
#include <stdbool.h>

/* The members of a family differ only in size, which for Fortran's types the MPI library decides.
 */
enum family { SIGNED, UNSIGNED, REAL, COMPLEX, REAL_PAIR, FAMILIES };

static enum element member(enum family family, int64_t size)
{
    static const enum element members[FAMILIES][5] = {
        [SIGNED] = {ELEMENT_INT8, ELEMENT_INT16, ELEMENT_INT32, ELEMENT_INT64, ELEMENT_INT128},
        [UNSIGNED] = {ELEMENT_UINT8, ELEMENT_UINT16, ELEMENT_UINT32, ELEMENT_UINT64},
        [REAL] = {ELEMENT_HALF, ELEMENT_FLOAT, ELEMENT_DOUBLE, ELEMENT_QUAD},
        [COMPLEX] = {ELEMENT_FLOAT_COMPLEX, ELEMENT_DOUBLE_COMPLEX, ELEMENT_QUAD_COMPLEX},
        [REAL_PAIR] = {ELEMENT_FLOAT_FLOAT, ELEMENT_DOUBLE_DOUBLE},
    };
    for (size_t i = 0; i < COUNT_OF(members[family]); i++)
        if (members[family][i] && element_kinds[members[family][i]].size == size)
            return members[family][i];
    return ELEMENT_OPAQUE;
}

/* Open MPI defines the optional types only if it has them. */
static enum family family_of(MPI_Datatype type)
{
    const struct {
        MPI_Datatype type;
        enum family family;
    } types[] = {
        {MPI_CHAR, CHAR_MIN < 0 ? SIGNED : UNSIGNED},
        {MPI_SIGNED_CHAR, SIGNED},
        {MPI_SHORT, SIGNED},
        {MPI_INT, SIGNED},
        {MPI_LONG, SIGNED},
        {MPI_LONG_LONG, SIGNED},
        {MPI_INT8_T, SIGNED},
        {MPI_INT16_T, SIGNED},
        {MPI_INT32_T, SIGNED},
        {MPI_INT64_T, SIGNED},
        {MPI_AINT, SIGNED},
        {MPI_OFFSET, SIGNED},
        {MPI_COUNT, SIGNED},
        {MPI_WCHAR, SIGNED},
        {MPI_CHARACTER, SIGNED},
        {MPI_INTEGER, SIGNED},
        {MPI_LOGICAL, SIGNED},
        {MPI_UNSIGNED_CHAR, UNSIGNED},
        {MPI_UNSIGNED_SHORT, UNSIGNED},
        {MPI_UNSIGNED, UNSIGNED},
        {MPI_UNSIGNED_LONG, UNSIGNED},
        {MPI_UNSIGNED_LONG_LONG, UNSIGNED},
        {MPI_UINT8_T, UNSIGNED},
        {MPI_UINT16_T, UNSIGNED},
        {MPI_UINT32_T, UNSIGNED},
        {MPI_UINT64_T, UNSIGNED},
        {MPI_FLOAT, REAL},
        {MPI_DOUBLE, REAL},
        {MPI_REAL, REAL},
        {MPI_DOUBLE_PRECISION, REAL},
        {MPI_C_FLOAT_COMPLEX, COMPLEX},
        {MPI_C_DOUBLE_COMPLEX, COMPLEX},
        {MPI_CXX_FLOAT_COMPLEX, COMPLEX},
        {MPI_CXX_DOUBLE_COMPLEX, COMPLEX},
        {MPI_COMPLEX, COMPLEX},
        {MPI_DOUBLE_COMPLEX, COMPLEX},
        {MPI_2REAL, REAL_PAIR},
        {MPI_2DOUBLE_PRECISION, REAL_PAIR},
#ifdef MPI_INTEGER8
        {MPI_INTEGER1, SIGNED},
        {MPI_INTEGER2, SIGNED},
        {MPI_INTEGER4, SIGNED},
        {MPI_INTEGER8, SIGNED},
#endif
#ifdef MPI_INTEGER16
        {MPI_INTEGER16, SIGNED},
#endif
#ifdef MPI_LOGICAL8
        {MPI_LOGICAL1, SIGNED},
        {MPI_LOGICAL2, SIGNED},
        {MPI_LOGICAL4, SIGNED},
        {MPI_LOGICAL8, SIGNED},
#endif
#ifdef MPI_LOGICAL16
        {MPI_LOGICAL16, SIGNED},
#endif
#ifdef MPI_REAL2
        {MPI_REAL2, REAL},
#endif
#ifdef MPIX_C_FLOAT16
        {MPIX_C_FLOAT16, REAL},
#endif
#ifdef MPI_REAL8
        {MPI_REAL4, REAL},
        {MPI_REAL8, REAL},
#endif
#ifdef MPI_REAL16
        {MPI_REAL16, REAL},
#endif
#ifdef MPI_COMPLEX16
        {MPI_COMPLEX8, COMPLEX},
        {MPI_COMPLEX16, COMPLEX},
#endif
#ifdef MPI_COMPLEX32
        {MPI_COMPLEX32, COMPLEX},
#endif
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (types[i].type == type)
            return types[i].family;
    return FAMILIES;
}

/* Fortran picks the least precise kind that will do. On x86-64 that may be a long double, which has
 * the size of a quadruple but not its format. */
static enum element fortran_kind(MPI_Datatype type, enum family family, int64_t size)
{
    enum element extended = family == REAL ? ELEMENT_LONG_DOUBLE : ELEMENT_LONG_DOUBLE_COMPLEX;
    if (size != element_kinds[extended].size)
        return member(family, size);
    int wanted[2]; /* digits and range; either may be MPI_UNDEFINED */
    PMPI_Type_get_contents(type, 2, 0, 0, wanted, &(MPI_Aint){0}, &(MPI_Datatype){0});
    bool suffices = (wanted[0] == MPI_UNDEFINED || wanted[0] <= LDBL_DIG) &&
                    (wanted[1] == MPI_UNDEFINED || wanted[1] <= -LDBL_MIN_10_EXP);
    return suffices ? extended : member(family, size);
}

enum element predefined_element(MPI_Datatype type, int constructor, int64_t size)
{
    const struct {
        MPI_Datatype type;
        enum element element;
    } singular[] = {
        {MPI_BYTE, ELEMENT_BYTE},
        {MPI_PACKED, ELEMENT_BYTE},
        {MPI_C_BOOL, ELEMENT_BOOL},
        {MPI_CXX_BOOL, ELEMENT_BOOL},
        {MPI_LONG_DOUBLE, ELEMENT_LONG_DOUBLE},
        {MPI_C_LONG_DOUBLE_COMPLEX, ELEMENT_LONG_DOUBLE_COMPLEX},
        {MPI_CXX_LONG_DOUBLE_COMPLEX, ELEMENT_LONG_DOUBLE_COMPLEX},
        {MPI_SHORT_INT, ELEMENT_SHORT_INT},
        {MPI_2INT, ELEMENT_INT_INT},
        {MPI_2INTEGER, ELEMENT_INT_INT},
        {MPI_LONG_INT, ELEMENT_LONG_INT},
        {MPI_FLOAT_INT, ELEMENT_FLOAT_INT},
        {MPI_DOUBLE_INT, ELEMENT_DOUBLE_INT},
        {MPI_LONG_DOUBLE_INT, ELEMENT_LONG_DOUBLE_INT},
    };
    if (size == 0)
        return ELEMENT_NONE;
    for (size_t i = 0; i < COUNT_OF(singular); i++)
        if (singular[i].type == type && element_kinds[singular[i].element].size == size)
            return singular[i].element;
    if (constructor == MPI_COMBINER_F90_REAL || constructor == MPI_COMBINER_F90_COMPLEX)
        return fortran_kind(type, constructor == MPI_COMBINER_F90_REAL ? REAL : COMPLEX, size);
    enum family family = constructor == MPI_COMBINER_F90_INTEGER ? SIGNED : family_of(type);
    return family == FAMILIES ? ELEMENT_OPAQUE : member(family, size);
}

enum op predefined_op(MPI_Op op)
{
    static const MPI_Op ops[] = {
        [OP_NO_OP] = MPI_NO_OP,   [OP_REPLACE] = MPI_REPLACE, [OP_SUM] = MPI_SUM,
        [OP_PROD] = MPI_PROD,     [OP_MIN] = MPI_MIN,         [OP_MAX] = MPI_MAX,
        [OP_LAND] = MPI_LAND,     [OP_LOR] = MPI_LOR,         [OP_LXOR] = MPI_LXOR,
        [OP_BAND] = MPI_BAND,     [OP_BOR] = MPI_BOR,         [OP_BXOR] = MPI_BXOR,
        [OP_MINLOC] = MPI_MINLOC, [OP_MAXLOC] = MPI_MAXLOC,
    };
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        if (ops[i] == op)
            return (enum op)i;
    return OPS;
}

/* The elements that accumulates work on, and the operators that combine them.
 *
 * An element is known by how it is stored, so MPI_INT and MPI_INT32_T are the same. */
#ifndef DATATYPE_ELEMENT_H
#define DATATYPE_ELEMENT_H

#include <stdint.h>

enum element {
    ELEMENT_NONE,  /* an empty datatype */
    ELEMENT_MIXED, /* a datatype of several kinds */
    ELEMENT_OPAQUE,
    ELEMENT_BYTE,
    ELEMENT_INT8,
    ELEMENT_INT16,
    ELEMENT_INT32,
    ELEMENT_INT64,
    ELEMENT_INT128,
    ELEMENT_UINT8,
    ELEMENT_UINT16,
    ELEMENT_UINT32,
    ELEMENT_UINT64,
    ELEMENT_BOOL,
    ELEMENT_HALF,
    ELEMENT_FLOAT,
    ELEMENT_DOUBLE,
    ELEMENT_LONG_DOUBLE,
    ELEMENT_QUAD,
    ELEMENT_FLOAT_COMPLEX,
    ELEMENT_DOUBLE_COMPLEX,
    ELEMENT_LONG_DOUBLE_COMPLEX,
    ELEMENT_QUAD_COMPLEX,
    ELEMENT_SHORT_INT,
    ELEMENT_INT_INT,
    ELEMENT_LONG_INT,
    ELEMENT_FLOAT_INT,
    ELEMENT_DOUBLE_INT,
    ELEMENT_LONG_DOUBLE_INT,
    ELEMENT_FLOAT_FLOAT,
    ELEMENT_DOUBLE_DOUBLE,
    ELEMENTS
};

enum op {
    OP_NO_OP,
    OP_REPLACE,
    OP_SUM,
    OP_PROD,
    OP_MIN,
    OP_MAX,
    OP_LAND,
    OP_LOR,
    OP_LXOR,
    OP_BAND,
    OP_BOR,
    OP_BXOR,
    OP_MINLOC,
    OP_MAXLOC,
    OP_SWAP_IF_EQUAL, /* one element; the origin holds the new value, then the expected one */
    OPS
};

/* Combines `bytes` of packed elements into the target. Neither side need be aligned. */
typedef void kernel(char *target, const char *origin, int64_t bytes);

struct element_kind {
    int64_t size;         /* without padding */
    kernel *kernels[OPS]; /* NULL for NO_OP, REPLACE and operators that do not apply */
};

extern const struct element_kind element_kinds[ELEMENTS];

#endif

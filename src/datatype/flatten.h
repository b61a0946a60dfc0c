/* Turns the contents of an MPI datatype into a layout. */
#ifndef DATATYPE_FLATTEN_H
#define DATATYPE_FLATTEN_H

#include "datatype/contents.h"
#include "datatype/element.h"
#include "datatype/layout.h"

struct datatype {
    int64_t extent;
    enum element element;
    bool predefined;
    struct layout layout;
};

/* The members are flattened already. Returns an MPI error class. The caller releases the
 * layout, even after a failure. */
int flatten(const struct contents *contents, struct datatype *type);

#endif

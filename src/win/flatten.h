/* Turns an MPI datatype into a layout, by asking the host how it was made. */
#ifndef WIN_FLATTEN_H
#define WIN_FLATTEN_H

#include "win/element.h"
#include "win/layout.h"

#include <mpi.h>

struct datatype {
    int64_t extent;
    enum element element;
    bool predefined;
    struct layout layout;
};

/* Returns an MPI error class. The caller releases the layout, even after a failure. */
int flatten(MPI_Datatype handle, struct datatype *type);

#endif

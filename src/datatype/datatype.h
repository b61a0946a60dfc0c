/* The flattened form of each datatype that has been used in an operation. */
#ifndef DATATYPE_DATATYPE_H
#define DATATYPE_DATATYPE_H

#include "datatype/flatten.h"
#include "util/map.h"

void datatype_start(void);
void datatype_stop(void);

/* Sets `type`, which lasts as long as the handle. Returns an MPI error class. The caller holds
 * the global lock. */
int datatype_find(MPI_Datatype handle, const struct datatype **type);

extern struct map predefined_datatypes;

/* Returns NULL unless the type is predefined and has been found before. */
static inline const struct datatype *datatype_find_known(MPI_Datatype handle)
{
    return map_find(&predefined_datatypes, (uintptr_t)handle);
}

#endif

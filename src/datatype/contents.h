/* The call that made a datatype, as the MPI library tells it. */
#ifndef DATATYPE_CONTENTS_H
#define DATATYPE_CONTENTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct contents {
    MPI_Datatype handle;
    int constructor;
    int64_t *numbers; /* its numeric arguments, in order, whatever their C type */
    MPI_Datatype *types;
    const struct datatype **members; /* room for the flattened form of each of `types` */
    MPI_Count integers, addresses, large_counts, type_count;
};

void contents_read(MPI_Datatype handle, struct contents *contents);
void contents_release(struct contents *contents);

static inline bool contents_is_predefined(const struct contents *contents)
{
    int constructor = contents->constructor;
    return constructor == MPI_COMBINER_NAMED || constructor == MPI_COMBINER_F90_INTEGER ||
           constructor == MPI_COMBINER_F90_REAL || constructor == MPI_COMBINER_F90_COMPLEX;
}

#endif

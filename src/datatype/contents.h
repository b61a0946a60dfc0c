/* The call that made a datatype, as the MPI library tells it. */
#ifndef DATATYPE_CONTENTS_H
#define DATATYPE_CONTENTS_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

struct recipe {
    MPI_Datatype handle;
    int constructor;
    int64_t *numbers; /* its numeric arguments, in order, whatever their C type */
    MPI_Datatype *types;
    const struct datatype **members; /* room for the flattened form of each of `types` */
    MPI_Count integers, addresses, large_counts, type_count;
};

void recipe_read(MPI_Datatype handle, struct recipe *recipe);
void recipe_release(struct recipe *recipe);

static inline bool recipe_is_predefined(const struct recipe *recipe)
{
    int constructor = recipe->constructor;
    return constructor == MPI_COMBINER_NAMED || constructor == MPI_COMBINER_F90_INTEGER ||
           constructor == MPI_COMBINER_F90_REAL || constructor == MPI_COMBINER_F90_COMPLEX;
}

#endif

/* MPI's predefined datatypes and operators, in our arguments. */
#ifndef DATATYPE_PREDEFINED_H
#define DATATYPE_PREDEFINED_H

#include "datatype/element.h"

#include <mpi.h>

/* `constructor` is the type's MPI_COMBINER_*: NAMED, or one of the F90 three. */
enum element predefined_element(MPI_Datatype type, int constructor, int64_t size);

/* Returns COMBINERS for anything but a predefined operator. */
enum op predefined_op(MPI_Op op);

#endif

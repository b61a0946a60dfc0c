/* An RMA call, as the program gave it. */
#ifndef REDIRECT_OPERATION_H
#define REDIRECT_OPERATION_H

#include "redirect/transfer.h"

enum operation_kind {
    OPERATION_PUT,
    OPERATION_GET,
    OPERATION_ACCUMULATE,
    OPERATION_GET_ACCUMULATE,
    OPERATION_FETCH_AND_OP,
    OPERATION_COMPARE_AND_SWAP,
};

struct buffer {
    const void *address;
    MPI_Count count;
    MPI_Datatype type;
};

struct operation {
    enum operation_kind kind;
    struct buffer origin, result;
    struct {
        int rank;
        MPI_Aint displacement;
        MPI_Count count;
        MPI_Datatype type;
    } target;
    MPI_Op op;
    const void *compare;
};

#endif

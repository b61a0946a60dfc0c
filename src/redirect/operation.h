/* An RMA call, as the program gave it. */
#ifndef REDIRECT_OPERATION_H
#define REDIRECT_OPERATION_H

#include "redirect/grequest.h"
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

/* Checks the operation and sends it on its route. Returns an MPI error class; a call that fails
 * its checks writes nothing. The caller does not hold the guard. */
int operation_issue(struct window *window, const struct operation *operation);

/* The same, and sets a request that completes when the origin's buffers are free. */
int operation_request(struct window *window, const struct operation *operation,
                      MPI_Request *request);

/* Under the guard: the same for a counted write, which needs no epoch and has left on return. */
int operation_count(struct window *window, const struct operation *operation, int counter);

/* Under the guard: sends a transfer that has passed its checks. `completion` may be NULL. With
 * `more_follow`, a short counted write is held for remote_see_off. */
int operation_send(struct window *window, enum operation_kind kind, const struct transfer *transfer,
                   struct completion *completion, bool more_follow);

#endif

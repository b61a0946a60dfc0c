/* Takes an RMA call through its checks to its route. */
#ifndef REDIRECT_ISSUE_H
#define REDIRECT_ISSUE_H

#include "redirect/operation.h"

/* Checks the operation and sends it on its route. Returns an MPI error class; a call that fails
 * its checks writes nothing. The caller does not hold the global lock. */
int issue_operation(struct window *window, const struct operation *operation);

/* The same, and sets a request that completes when the origin's buffers are free. */
int issue_with_request(struct window *window, const struct operation *operation,
                       MPI_Request *request);

/* Under the global lock: the same for a counted write, which needs no epoch and has left on return.
 */
int issue_counted(struct window *window, const struct operation *operation, int counter);

#endif

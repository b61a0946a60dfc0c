/* The MPI_Request of a request-based operation. Callers hold the guard. */
#ifndef REDIRECT_GREQUEST_H
#define REDIRECT_GREQUEST_H

#include <mpi.h>
#include <stdatomic.h>

/* How many requests only progress_advance can complete. Readable without the guard. */
extern atomic_int completions_pending;

/* The count of things that the request waits for starts at zero. */
struct completion *completion_begin(void);
void completion_extend(struct completion *completion);
void completion_reduce(struct completion *completion);

/* Returns the request, once nothing more will be added. Given NULL, one that is complete. */
MPI_Request completion_publish(struct completion *completion);

#endif

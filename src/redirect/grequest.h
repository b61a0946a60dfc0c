/* The generalised request of a request-based operation. Callers hold the global lock. */
#ifndef REDIRECT_GREQUEST_H
#define REDIRECT_GREQUEST_H

#include <mpi.h>
#include <stdatomic.h>

/* The count of things that the request waits for starts at zero. `open` counts those that have been
 * published, and that only progress can complete. */
struct grequest *grequest_begin(atomic_int *open);
void grequest_extend(struct grequest *grequest);
void grequest_reduce(struct grequest *grequest);

/* Returns the request, once nothing more will be added. Given NULL, one that is complete. */
MPI_Request grequest_publish(struct grequest *grequest);

#endif

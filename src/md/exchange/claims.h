/* Lets two ranks of a node divide a pool of work between them as they go. Each pair has a counter
 * in shared memory, so a claim is one atomic instruction and never waits for the other rank. */
#ifndef MD_EXCHANGE_CLAIMS_H
#define MD_EXCHANGE_CLAIMS_H

#include <mpi.h>

struct claims;

/* Collective. Returns NULL on a rank that is alone on its node, or if MPI cannot share memory. */
struct claims *claims_create(MPI_Comm comm);

/* Collective. Accepts NULL. */
void claims_destroy(struct claims *claims);

/* The ranks of this node in ascending order, the caller among them. Returns their number, which is
 * 0 for NULL. A `peer` below is an index into them. */
int claims_peers(const struct claims *claims, const int **ranks);

/* Refills the pool, once the caller has seen it empty. Both ranks give the same counts in the same
 * order, each in its own time. */
void claims_offer(struct claims *claims, int peer, int count);

/* Takes up to `most` items and returns how many, or 0 if the pool is empty. The share dwindles to
 * `least` with the pool, so that the two ranks finish together. */
int claims_take(struct claims *claims, int peer, int least, int most);

#endif

/* A node for the fuzzer of requests, with no MPI: one process plays a rank, and then its ghost. */
#ifndef REQUESTS_NODE_H
#define REQUESTS_NODE_H

#include "coll/round.h"

/* The job's processes. The other nodes have one rank each. The last holds the private window. */
enum { TARGET, GHOST, ORIGIN, SECOND_ORIGIN, OTHER_GHOST, HOLDER, PROCESSES };
enum { NODES = 3 };

enum { SMALL, LARGE, PRIVATE, DYNAMIC, WINDOWS, FREED = WINDOWS };

/* The offset of each control page, and the displacement of each window's first byte. */
extern int64_t controls[WINDOWS + 1], starts[WINDOWS + 1];

void node_start(void);

/* Has the rank join a round on the small window. Returns the round's number. */
int64_t node_join(struct coll_args args);

/* Gives up the round and the locks. */
void node_reset(void);

/* Aborts if a byte beside any window has changed. */
void node_check_fences(void);

/* A digest of all windows but the large one. */
uint64_t node_digest(void);

#endif

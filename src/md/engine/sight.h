/* Which patches each rank sees, at home or as proxies. Every rank works this out alike. */
#ifndef MD_ENGINE_SIGHT_H
#define MD_ENGINE_SIGHT_H

#include "grid.h"

struct sight {
    const struct grid *grid;
    const int *homes, *owners; /* of each patch and of each compute */
    int ranks;
    uint8_t *seen; /* a bit for each patch and rank */
};

/* A rank sees the patches of its computes, and for the bonded terms the block above each home. */
struct sight sight_create(const struct grid *grid, int ranks, const int homes[],
                          const int owners[]);
void sight_destroy(struct sight *sight);

bool sight_sees(const struct sight *sight, int rank, int patch);

/* How many of a pair's patches the rank does not see. */
int sight_lacks(const struct sight *sight, int rank, const struct grid_pair *pair);
void sight_add(struct sight *sight, int rank, const struct grid_pair *pair);

/* The rank that could run a compute in its owner's place, as an index into `mates`, or -1. It sees
 * both patches already, and each is at home on it or on the owner, so no third rank waits for the
 * two to settle which runs it. `mates` are the ranks of one node; the owner must be among them. */
int sight_stand_in(const struct sight *sight, int compute, int mate_count, const int mates[]);

#endif

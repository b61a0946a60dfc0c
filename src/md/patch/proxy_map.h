/* Which patches each rank sees, at home or as proxies. Every rank works this out alike. */
#ifndef MD_PATCH_PROXY_MAP_H
#define MD_PATCH_PROXY_MAP_H

#include "md/patch/grid.h"

struct proxy_map {
    const struct grid *grid;
    const int *homes, *owners; /* of each patch and of each compute */
    int ranks;
    uint8_t *seen; /* a bit for each patch and rank */
};

/* A rank sees the patches of its computes, and for the bonded terms the block above each home. */
struct proxy_map proxy_map_create(const struct grid *grid, int ranks, const int homes[],
                                  const int owners[]);
void proxy_map_destroy(struct proxy_map *map);

bool proxy_map_has(const struct proxy_map *map, int rank, int patch);

/* How many of a pair's patches the rank does not see. */
int proxy_map_missing(const struct proxy_map *map, int rank, const struct grid_pair *pair);
void proxy_map_add(struct proxy_map *map, int rank, const struct grid_pair *pair);

/* The rank that could run a compute in its owner's place, as an index into `peers`, or -1. It sees
 * both patches already, and each is at home on it or on the owner, so no third rank waits for the
 * two to decide which runs it. `peers` are the ranks of one node; the owner must be among them. */
int proxy_map_alternate(const struct proxy_map *map, int compute, int peer_count,
                        const int peers[]);

#endif

#include "md/patch/proxy_map.h"

#include "md/base/memory.h"

#include <stdlib.h>

static void see(struct proxy_map *map, int rank, int patch)
{
    size_t bit = (size_t)patch * map->ranks + rank;
    if (patch >= 0)
        map->seen[bit / 8] |= 1 << bit % 8;
}

struct proxy_map proxy_map_create(const struct grid *grid, int ranks, const int homes[],
                                  const int owners[])
{
    struct proxy_map map = {grid, homes, owners, ranks,
                            allocate((size_t)grid->count * ranks / 8 + 1, 1)};
    for (int patch = 0; patch < grid->count; patch++)
        for (int corner = 0; corner < 8; corner++)
            see(&map, homes[patch], grid_above(grid, patch, corner));
    for (int compute = 0; compute < grid->count * GRID_PAIRS; compute++) {
        struct grid_pair pair;
        if (grid_pair(grid, compute, &pair))
            proxy_map_add(&map, owners[compute], &pair);
    }
    return map;
}

void proxy_map_destroy(struct proxy_map *map)
{
    free(map->seen);
}

bool proxy_map_has(const struct proxy_map *map, int rank, int patch)
{
    size_t bit = (size_t)patch * map->ranks + rank;
    return map->seen[bit / 8] >> bit % 8 & 1;
}

int proxy_map_missing(const struct proxy_map *map, int rank, const struct grid_pair *pair)
{
    return !proxy_map_has(map, rank, pair->a) +
           (pair->b >= 0 && !proxy_map_has(map, rank, pair->b));
}

void proxy_map_add(struct proxy_map *map, int rank, const struct grid_pair *pair)
{
    see(map, rank, pair->a);
    see(map, rank, pair->b);
}

static bool is_home_to_either(const struct proxy_map *map, int patch, int one, int other)
{
    return patch < 0 || map->homes[patch] == one || map->homes[patch] == other;
}

int proxy_map_alternate(const struct proxy_map *map, int compute, int peer_count, const int peers[])
{
    struct grid_pair pair;
    if (!grid_pair(map->grid, compute, &pair))
        return -1;
    int owner = map->owners[compute];
    /* Computes begin with different peers, so that each neighbour gets some. */
    for (int i = 0; i < peer_count; i++) {
        int peer = (compute + i) % peer_count, rank = peers[peer];
        if (rank != owner && proxy_map_missing(map, rank, &pair) == 0 &&
            is_home_to_either(map, pair.a, owner, rank) &&
            is_home_to_either(map, pair.b, owner, rank))
            return peer;
    }
    return -1;
}

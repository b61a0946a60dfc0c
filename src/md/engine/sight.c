#include "sight.h"

#include "md/base/memory.h"

#include <stdlib.h>

static void see(struct sight *sight, int rank, int patch)
{
    size_t bit = (size_t)patch * sight->ranks + rank;
    if (patch >= 0)
        sight->seen[bit / 8] |= 1 << bit % 8;
}

struct sight sight_create(const struct grid *grid, int ranks, const int homes[], const int owners[])
{
    struct sight sight = {grid, homes, owners, ranks,
                          allocate((size_t)grid->count * ranks / 8 + 1, 1)};
    for (int patch = 0; patch < grid->count; patch++)
        for (int corner = 0; corner < 8; corner++)
            see(&sight, homes[patch], grid_above(grid, patch, corner));
    for (int compute = 0; compute < grid->count * GRID_PAIRS; compute++) {
        struct grid_pair pair;
        if (grid_pair(grid, compute, &pair))
            sight_add(&sight, owners[compute], &pair);
    }
    return sight;
}

void sight_destroy(struct sight *sight)
{
    free(sight->seen);
}

bool sight_sees(const struct sight *sight, int rank, int patch)
{
    size_t bit = (size_t)patch * sight->ranks + rank;
    return sight->seen[bit / 8] >> bit % 8 & 1;
}

int sight_lacks(const struct sight *sight, int rank, const struct grid_pair *pair)
{
    return !sight_sees(sight, rank, pair->a) + (pair->b >= 0 && !sight_sees(sight, rank, pair->b));
}

void sight_add(struct sight *sight, int rank, const struct grid_pair *pair)
{
    see(sight, rank, pair->a);
    see(sight, rank, pair->b);
}

static bool is_home_to_either(const struct sight *sight, int patch, int one, int other)
{
    return patch < 0 || sight->homes[patch] == one || sight->homes[patch] == other;
}

int sight_stand_in(const struct sight *sight, int compute, int mate_count, const int mates[])
{
    struct grid_pair pair;
    if (!grid_pair(sight->grid, compute, &pair))
        return -1;
    int owner = sight->owners[compute];
    /* Computes begin with different mates, so that each neighbour gets some. */
    for (int i = 0; i < mate_count; i++) {
        int mate = (compute + i) % mate_count, rank = mates[mate];
        if (rank != owner && sight_lacks(sight, rank, &pair) == 0 &&
            is_home_to_either(sight, pair.a, owner, rank) &&
            is_home_to_either(sight, pair.b, owner, rank))
            return mate;
    }
    return -1;
}

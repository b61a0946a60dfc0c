/* A set of ranges of addresses, which may overlap. It lies in its owner's arena, where the other
 * processes of the node can read it. Start it zeroed. Callers hold the global lock, and keep
 * readers out while it changes. */
#ifndef MEMORY_INTERVAL_TREE_H
#define MEMORY_INTERVAL_TREE_H

#include <stdbool.h>
#include <stdint.h>

struct interval_tree {
    int64_t offset, capacity; /* of its array of nodes, in which 0 stands for none */
    int64_t used, root, first_free;
};

/* For the owner. Adding returns an MPI error class, and removing whether a range started there. */
int interval_tree_add(struct interval_tree *tree, int64_t low, int64_t high);
bool interval_tree_remove(struct interval_tree *tree, int64_t low);
void interval_tree_clear(struct interval_tree *tree);

/* Returns whether the ranges together cover this one. */
bool interval_tree_covers(const struct interval_tree *tree, int owner, int64_t low, int64_t high);

#endif

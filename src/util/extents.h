/* A set of offsets. Start it zeroed, which is empty. Each call takes logarithmic time for every
 * extent that it changes. */
#ifndef UTIL_EXTENTS_H
#define UTIL_EXTENTS_H

#include <stdint.h>

/* A run of offsets that touches no other of its set. */
struct extent {
    int64_t start, end;
};

struct extents {
    struct extent_node *root;
    int64_t total; /* offsets in the set */
};

/* Returns the start of the lowest run of `size` offsets from `least` up, or -1. */
int64_t extents_find(const struct extents *extents, int64_t least, int64_t size);

/* Removes the lowest run of `size` offsets and returns its start, or -1. */
int64_t extents_take(struct extents *extents, int64_t size);

/* Removes whichever offsets of the range are in the set, and returns how many. */
int64_t extents_remove(struct extents *extents, int64_t start, int64_t size);

/* Adds a range of which none is in the set. */
void extents_give(struct extents *extents, int64_t start, int64_t size);

/* Returns the lowest extent that ends above `offset`, or an empty one at INT64_MAX. */
struct extent extents_next(const struct extents *extents, int64_t offset);

/* Returns the highest of the longest extents of a set that is not empty. */
struct extent extents_longest(const struct extents *extents);

#endif

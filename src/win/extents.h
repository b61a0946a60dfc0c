/* A set of offsets. Start it zeroed, which is empty. */
#ifndef WIN_EXTENTS_H
#define WIN_EXTENTS_H

#include <stdbool.h>
#include <stdint.h>

struct extents {
    struct extent {
        int64_t start, end;
    } * free; /* ascending, and never touching */
    int64_t count, capacity;
    int64_t total; /* offsets in the set */
};

/* Removes the lowest run of `size` offsets and returns its start, or -1. */
int64_t extents_take(struct extents *extents, int64_t size);

/* Removes whichever offsets of the range are in the set, and returns how many. */
int64_t extents_remove(struct extents *extents, int64_t start, int64_t size);

/* Returns whether any offset of the range is in the set. */
bool extents_touch(const struct extents *extents, int64_t start, int64_t size);

/* Adds a range of which none is in the set. */
void extents_give(struct extents *extents, int64_t start, int64_t size);

#endif

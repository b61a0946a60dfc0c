/* The free parts of a range of offsets. Start it zeroed, and give it the range. */
#ifndef WIN_EXTENTS_H
#define WIN_EXTENTS_H

#include <stdint.h>

struct extents {
    struct extent {
        int64_t start, end;
    } * free; /* ascending, and never touching */
    int64_t count, capacity;
};

/* Returns the start of the lowest free `size` bytes, or -1. */
int64_t extents_take(struct extents *extents, int64_t size);

void extents_give(struct extents *extents, int64_t start, int64_t size);

#endif

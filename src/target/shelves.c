#include "target/shelves.h"

/* Returns the count before, or -1 if it would pass the limit. */
static int take(atomic_int *count, int more, int limit)
{
    int before = *count;
    while (before + more <= limit)
        if (atomic_compare_exchange_weak(count, &before, before + more))
            return before;
    return -1;
}

/* With powers of two, those that an origin outgrows add up to less than its last. */
int shelves_take(struct shelves *shelves, int old, int blocks)
{
    if (shelves->shelves[old].room >= blocks)
        return old;
    int room = LAYOUT_SHORT_LIST;
    while (room < blocks)
        room *= 2;
    int start = take(&shelves->blocks_taken, room, BLOCKS_ON_SHELVES);
    int shelf = start < 0 ? NO_SHELF : take(&shelves->count, 1, SHELVES) + 1;
    if (shelf != NO_SHELF)
        shelves->shelves[shelf] = (struct shelf){.start = start, .room = room};
    return shelf;
}

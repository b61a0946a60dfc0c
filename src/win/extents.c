#include "win/extents.h"

#include "node/base.h"
#include "node/log.h"

#include <string.h>

static void remove_at(struct extents *extents, int64_t at)
{
    extents->count--;
    memmove(&extents->free[at], &extents->free[at + 1],
            (extents->count - at) * sizeof *extents->free);
}

static void insert_at(struct extents *extents, int64_t at, struct extent extent)
{
    if (extents->count == extents->capacity) {
        extents->capacity = 2 * extents->capacity + 16;
        extents->free = resize_or_die(extents->free, extents->capacity, sizeof *extents->free);
    }
    memmove(&extents->free[at + 1], &extents->free[at],
            (extents->count - at) * sizeof *extents->free);
    extents->free[at] = extent;
    extents->count++;
}

int64_t extents_take(struct extents *extents, int64_t size)
{
    for (int64_t i = 0; i < extents->count; i++) {
        struct extent *extent = &extents->free[i];
        int64_t start = extent->start;
        if (extent->end - start < size)
            continue;
        extent->start += size;
        extents->total -= size;
        if (extent->start == extent->end)
            remove_at(extents, i);
        return start;
    }
    return -1;
}

int64_t extents_remove(struct extents *extents, int64_t start, int64_t size)
{
    int64_t end = start + size, removed = 0;
    for (int64_t i = extents->count - 1; i >= 0 && extents->free[i].end > start; i--) {
        struct extent old = extents->free[i];
        if (old.start >= end)
            continue;
        removed += smaller(old.end, end) - larger(old.start, start);
        remove_at(extents, i);
        if (old.end > end)
            insert_at(extents, i, (struct extent){end, old.end});
        if (old.start < start)
            insert_at(extents, i, (struct extent){old.start, start});
    }
    extents->total -= removed;
    return removed;
}

bool extents_touch(const struct extents *extents, int64_t start, int64_t size)
{
    for (int64_t i = 0; i < extents->count && extents->free[i].start < start + size; i++)
        if (extents->free[i].end > start)
            return true;
    return false;
}

void extents_give(struct extents *extents, int64_t start, int64_t size)
{
    extents->total += size;
    int64_t at = 0, end = start + size;
    while (at < extents->count && extents->free[at].start < start)
        at++;
    bool joins_below = at > 0 && extents->free[at - 1].end == start;
    bool joins_above = at < extents->count && extents->free[at].start == end;
    if (joins_below && joins_above) {
        extents->free[at - 1].end = extents->free[at].end;
        remove_at(extents, at);
    } else if (joins_below) {
        extents->free[at - 1].end = end;
    } else if (joins_above) {
        extents->free[at].start = start;
    } else {
        insert_at(extents, at, (struct extent){start, end});
    }
}

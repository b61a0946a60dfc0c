#include "util/extents.h"

#include "util/base.h"
#include "util/log.h"

#include <stdbool.h>
#include <stdlib.h>

enum side { LOWER, HIGHER };

/* An AVL tree in order of offset. */
struct extent_node {
    struct extent extent;
    struct extent_node *child[2];
    int64_t longest; /* of this extent and all beneath it */
    int height;
};

static int height_of(const struct extent_node *node)
{
    return node ? node->height : 0;
}

static int64_t longest_of(const struct extent_node *node)
{
    return node ? node->longest : 0;
}

static struct extent_node *refresh(struct extent_node *node)
{
    const struct extent_node *lower = node->child[LOWER], *higher = node->child[HIGHER];
    node->height = 1 + (int)larger(height_of(lower), height_of(higher));
    node->longest = larger(node->extent.end - node->extent.start,
                           larger(longest_of(lower), longest_of(higher)));
    return node;
}

/* Lifts the child on that side into the node's place. */
static struct extent_node *rotate(struct extent_node *node, enum side side)
{
    struct extent_node *child = node->child[side];
    node->child[side] = child->child[!side];
    child->child[!side] = refresh(node);
    return refresh(child);
}

static struct extent_node *balance(struct extent_node *node)
{
    for (enum side side = LOWER; side <= HIGHER; side++) {
        struct extent_node *child = node->child[side];
        if (!child || child->height <= height_of(node->child[!side]) + 1)
            continue;
        if (child->child[!side] && child->child[!side]->height > height_of(child->child[side]))
            node->child[side] = rotate(child, !side);
        return rotate(node, side);
    }
    return refresh(node);
}

static struct extent lowest(const struct extent_node *node)
{
    while (node->child[LOWER])
        node = node->child[LOWER];
    return node->extent;
}

/* Puts `extent`, which may be empty, in place of the one that starts at `start`, or adds it if none
 * does. It must keep the order. Returns the new root. */
static struct extent_node *replace(struct extent_node *node, int64_t start, struct extent extent)
{
    if (!node) {
        node = allocate_or_die(1, sizeof *node);
        node->extent = extent;
    } else if (start != node->extent.start) {
        enum side side = start > node->extent.start;
        node->child[side] = replace(node->child[side], start, extent);
    } else if (extent.start < extent.end) {
        node->extent = extent;
    } else if (node->child[LOWER] && node->child[HIGHER]) {
        node->extent = lowest(node->child[HIGHER]);
        node->child[HIGHER] = replace(node->child[HIGHER], node->extent.start, extent);
    } else {
        struct extent_node *heir = node->child[node->child[LOWER] ? LOWER : HIGHER];
        free(node);
        return heir;
    }
    return balance(node);
}

static int64_t find(const struct extent_node *node, int64_t least, int64_t size)
{
    if (!node || node->longest < size)
        return -1;
    int64_t start = larger(node->extent.start, least);
    int64_t lower = start > least ? find(node->child[LOWER], least, size) : -1;
    if (lower >= 0)
        return lower;
    return node->extent.end - start >= size ? start : find(node->child[HIGHER], least, size);
}

int64_t extents_find(const struct extents *extents, int64_t least, int64_t size)
{
    return find(extents->root, least, size);
}

int64_t extents_take(struct extents *extents, int64_t size)
{
    int64_t start = extents_find(extents, 0, size);
    if (start >= 0)
        extents_remove(extents, start, size);
    return start;
}

int64_t extents_remove(struct extents *extents, int64_t start, int64_t size)
{
    int64_t end = start + size, removed = 0;
    for (struct extent old; start < end && (old = extents_next(extents, start)).start < end;) {
        struct extent below = {old.start, start}, above = {end, old.end};
        removed += smaller(old.end, end) - larger(old.start, start);
        extents->root = replace(extents->root, old.start, old.start < start ? below : above);
        if (old.start < start && end < old.end)
            extents->root = replace(extents->root, end, above);
        start = old.end;
    }
    extents->total -= removed;
    return removed;
}

void extents_give(struct extents *extents, int64_t start, int64_t size)
{
    struct extent joined = {start, start + size};
    struct extent below = extents_next(extents, start - 1), above = extents_next(extents, start);
    if (below.end == joined.start)
        start = joined.start = below.start;
    if (above.start == joined.end) {
        joined.end = above.end;
        if (below.start == joined.start)
            extents->root = replace(extents->root, above.start, (struct extent){0});
        else
            start = above.start;
    }
    extents->root = replace(extents->root, start, joined);
    extents->total += size;
}

struct extent extents_next(const struct extents *extents, int64_t offset)
{
    struct extent next = {INT64_MAX, INT64_MAX};
    for (const struct extent_node *node = extents->root; node;) {
        if (node->extent.end > offset)
            next = node->extent;
        node = node->child[node->extent.end > offset ? LOWER : HIGHER];
    }
    return next;
}

struct extent extents_longest(const struct extents *extents)
{
    for (const struct extent_node *node = extents->root;;) {
        bool higher = node->child[HIGHER] && node->child[HIGHER]->longest == node->longest;
        if (!higher && node->extent.end - node->extent.start == node->longest)
            return node->extent;
        node = node->child[higher];
    }
}

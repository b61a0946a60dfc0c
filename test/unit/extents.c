/* Sets of extents against a table of flags, and the depth that bounds the work of every call. */
#include "util/extents.c" /* NOLINT(bugprone-suspicious-include): for the nodes */

#include <assert.h>
#include <stdio.h>

enum { OFFSETS = 400, STEPS = 50000, MANY = 100000 };

static bool member[OFFSETS + 1];

void *allocate_or_die(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    assert(memory);
    return memory;
}

static int run_at(int start, bool inside)
{
    int end = start;
    while (end < OFFSETS && member[end] == inside)
        end++;
    return end - start;
}

static int mark(int start, int size, bool inside)
{
    int changed = 0;
    for (int i = start; i < start + size; i++) {
        changed += member[i] != inside;
        member[i] = inside;
    }
    return changed;
}

static void compare(const struct extents *set, int least, int size)
{
    int total = 0, fit = least;
    struct extent longest = {0};
    for (int at = run_at(0, false); at < OFFSETS; at += run_at(at, false)) {
        struct extent extent = extents_next(set, at);
        assert(extent.start == at && extent.end == at + run_at(at, true));
        if (extent.end - extent.start >= longest.end - longest.start)
            longest = extent;
        total += run_at(at, true);
        at = (int)extent.end;
    }
    assert(set->total == total);
    assert(total ? extents_longest(set).start == longest.start : !set->root);
    while (fit < OFFSETS && run_at(fit, true) < size)
        fit++;
    assert(extents_find(set, least, size) == (fit < OFFSETS ? fit : -1));
}

static int depth_of(const struct extent_node *node)
{
    return node ? 1 + (int)larger(depth_of(node->child[LOWER]), depth_of(node->child[HIGHER])) : 0;
}

/* Frees every other offset in the order that `stride` gives, and then takes half of those. */
static int depth_when_fragmented(int64_t stride)
{
    struct extents set = {0};
    for (int64_t i = 0; i < MANY; i++)
        extents_give(&set, 2 * (i * stride % MANY), 1);
    int depth = depth_of(set.root);
    for (int64_t i = 0; i < MANY / 2; i++)
        assert(extents_take(&set, 1) == 2 * i);
    depth = (int)larger(depth, depth_of(set.root));
    assert(extents_remove(&set, 0, 2L * MANY) == MANY / 2);
    return depth;
}

int main(void)
{
    static struct extents set;
    srandom(13);
    for (int step = 0; step < STEPS; step++) {
        int start = (int)(random() % OFFSETS);
        int size = (int)smaller(1 + random() % 12, OFFSETS - start);
        int room = (int)smaller(size, run_at(start, false));
        if (random() % 4 == 0)
            assert(extents_remove(&set, start, size) == mark(start, size, false));
        else if (room > 0)
            extents_give(&set, start, mark(start, room, true));
        compare(&set, (int)(random() % OFFSETS), size);
    }
    printf("%d %d %d\n", depth_when_fragmented(1), depth_when_fragmented(MANY - 1),
           depth_when_fragmented(38197));
    return 0;
}

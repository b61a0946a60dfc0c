/* A treap in order of `low`. A node's priority is a hash of its index. */
#include "memory/interval_tree.h"

#include "job/job.h"
#include "memory/arena.h"
#include "util/base.h"

#include <string.h>

struct interval {
    int64_t low, high;
    int64_t highest; /* in its subtree */
    int64_t left, right;
};

static int64_t bytes_of(int64_t capacity)
{
    return capacity * (int64_t)sizeof(struct interval);
}

static struct interval *nodes_of(const struct interval_tree *tree, int owner)
{
    return view_reach_or_die(owner, tree->offset, bytes_of(tree->capacity));
}

static uint64_t priority_of(int64_t index)
{
    uint64_t hash = (uint64_t)index * UINT64_C(0x9e3779b97f4a7c15);
    return (hash ^ hash >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
}

static int64_t refresh(struct interval *nodes, int64_t index)
{
    struct interval *node = &nodes[index];
    node->highest =
        larger(node->high, larger(nodes[node->left].highest, nodes[node->right].highest));
    return index;
}

/* NOLINTBEGIN(misc-no-recursion): the depth is logarithmic. */

/* No range of `left` starts after one of `right`. */
static int64_t join(struct interval *nodes, int64_t left, int64_t right)
{
    if (!left || !right)
        return left ? left : right;
    if (priority_of(left) > priority_of(right)) {
        nodes[left].right = join(nodes, nodes[left].right, right);
        return refresh(nodes, left);
    }
    nodes[right].left = join(nodes, left, nodes[right].left);
    return refresh(nodes, right);
}

/* Into the ranges that start below `low`, and the rest. */
static void split(struct interval *nodes, int64_t root, int64_t low, int64_t *below, int64_t *rest)
{
    if (!root) {
        *below = *rest = 0;
    } else if (nodes[root].low < low) {
        split(nodes, nodes[root].right, low, &nodes[root].right, rest);
        *below = refresh(nodes, root);
    } else {
        split(nodes, nodes[root].left, low, below, &nodes[root].left);
        *rest = refresh(nodes, root);
    }
}

/* Returns the node that it has taken out, or 0. */
static int64_t unlink_one(struct interval *nodes, int64_t *link, int64_t low)
{
    int64_t index = *link;
    if (!index)
        return 0;
    struct interval *node = &nodes[index];
    if (node->low == low) {
        *link = join(nodes, node->left, node->right);
        return index;
    }
    int64_t taken = unlink_one(nodes, low < node->low ? &node->left : &node->right, low);
    refresh(nodes, index);
    return taken;
}

/* NOLINTEND(misc-no-recursion) */

void interval_tree_clear(struct interval_tree *tree)
{
    if (tree->capacity)
        arena_free(tree->offset, bytes_of(tree->capacity));
}

static int grow(struct interval_tree *tree)
{
    int64_t offset, capacity = larger(2 * tree->capacity, arena_page() / bytes_of(1));
    struct interval *nodes;
    int error = arena_allocate(bytes_of(capacity), &offset, &nodes);
    if (error)
        return error;
    if (tree->capacity)
        memcpy(nodes, nodes_of(tree, job.self), bytes_of(tree->capacity));
    *nodes = (struct interval){.highest = INT64_MIN};
    interval_tree_clear(tree);
    tree->offset = offset;
    tree->capacity = capacity;
    return MPI_SUCCESS;
}

int interval_tree_add(struct interval_tree *tree, int64_t low, int64_t high)
{
    int error = !tree->first_free && tree->used + 1 >= tree->capacity ? grow(tree) : MPI_SUCCESS;
    if (error)
        return error;
    struct interval *nodes = nodes_of(tree, job.self);
    int64_t index = tree->first_free, below, rest;
    if (index)
        tree->first_free = nodes[index].left;
    else
        index = ++tree->used;
    nodes[index] = (struct interval){.low = low, .high = high, .highest = high};
    split(nodes, tree->root, low, &below, &rest);
    tree->root = join(nodes, join(nodes, below, index), rest);
    return MPI_SUCCESS;
}

bool interval_tree_remove(struct interval_tree *tree, int64_t low)
{
    struct interval *nodes = nodes_of(tree, job.self);
    int64_t index = unlink_one(nodes, &tree->root, low);
    if (!index)
        return false;
    nodes[index].left = tree->first_free;
    tree->first_free = index;
    return true;
}

/* Returns how far the ranges reach that start at or below `address`. */
static int64_t reach_from(const struct interval *nodes, int64_t index, int64_t address)
{
    int64_t reach = INT64_MIN;
    while (index) {
        const struct interval *node = &nodes[index];
        if (node->low <= address)
            reach = larger(reach, larger(node->high, nodes[node->left].highest));
        index = node->low <= address ? node->right : node->left;
    }
    return reach;
}

bool interval_tree_covers(const struct interval_tree *tree, int owner, int64_t low, int64_t high)
{
    const struct interval *nodes = nodes_of(tree, owner);
    while (low < high) {
        int64_t reach = reach_from(nodes, tree->root, low);
        if (reach <= low)
            return false;
        low = reach;
    }
    return true;
}

/* A walk through the bytes of a layout. */
#ifndef DATATYPE_CURSOR_H
#define DATATYPE_CURSOR_H

#include "datatype/layout.h"
#include "util/base.h"

#include <string.h>

/* Positions are integers, since with MPI_BOTTOM or another process's memory they are no pointers
 * of ours. */
struct cursor {
    const struct layout *layout;
    const struct layout *leaf; /* the layout itself or, if that is nested, a part that is not */
    int64_t repetition;        /* the position of the leaf's current one */
    int64_t block;             /* the current one in the list */
    int64_t within;            /* bytes of that block that lie behind us */
    int64_t index[LAYOUT_DIMENSIONS];

    /* Only for a nested layout. A cursor keeps no stack, so that it can be copied and dropped:
     * after the last of a store's parts it finds its way from the top again. */
    int64_t base;
    int64_t leaf_end; /* the bytes of the layout up to there */
    const struct layout_store *parent;
    const struct layout_part *part; /* that the leaf is */
    int64_t parent_repetition;
};

/* What lies ahead: `count` pieces of `length` bytes, `stride` apart. */
struct run {
    int64_t position, length, count, stride;
};

/* For the functions below: goes to the leaf that follows `leaf_end`. */
void cursor_next_leaf(struct cursor *cursor);

static inline void cursor_enter(struct cursor *cursor, const struct layout *leaf, int64_t base)
{
    cursor->leaf = leaf;
    cursor->repetition = base + leaf->offset;
    cursor->block = cursor->within = 0;
    if (leaf->dimensions)
        memset(cursor->index, 0, sizeof cursor->index);
}

static inline void cursor_start(struct cursor *cursor, const struct layout *layout, int64_t base)
{
    cursor->layout = layout;
    cursor_enter(cursor, layout, base);
    if (!layout_is_nested(layout))
        return;
    cursor->base = base;
    cursor->leaf_end = 0;
    cursor->parent = NULL;
    cursor_next_leaf(cursor);
}

/* Goes on in a copy of its layout. */
static inline void cursor_move(struct cursor *cursor, const struct layout *copy)
{
    if (cursor->leaf == cursor->layout)
        cursor->leaf = copy;
    cursor->layout = copy;
}

static inline struct run cursor_peek(const struct cursor *cursor)
{
    const struct layout *layout = cursor->leaf;
    struct run run = {cursor->repetition + cursor->within, layout->length - cursor->within, 1, 0};
    if (layout->blocks) {
        run.position += layout->list[cursor->block].offset;
        run.length = layout->list[cursor->block].length - cursor->within;
    } else if (layout->dimensions && !cursor->within) {
        run.count = layout->dimension[0].count - cursor->index[0];
        run.stride = layout->dimension[0].stride;
    }
    return run;
}

/* Sees the run as pieces of `length` bytes, which is no more than its own. */
static inline struct run run_cut(struct run run, int64_t length)
{
    if (run.length == length)
        return run;
    return (struct run){run.position, length, run.length < 2 * length ? 1 : run.length / length,
                        length};
}

/* Passes `count` pieces of `length` bytes of the run that cursor_peek gave. */
static inline void cursor_advance(struct cursor *cursor, const struct run *run, int64_t length,
                                  int64_t count)
{
    const struct layout *layout = cursor->leaf;
    if (length < run->length) {
        if (length * count < run->length) {
            cursor->within += length * count;
            return;
        }
        count = 1;
    }
    cursor->within = 0;
    if (layout->blocks && ++cursor->block < layout->blocks)
        return;
    cursor->block = 0;
    for (int i = 0; i < layout->dimensions; i++, count = 1) {
        const struct dimension *dimension = &layout->dimension[i];
        if (cursor->index[i] + count < dimension->count) {
            cursor->index[i] += count;
            cursor->repetition += count * dimension->stride;
            return;
        }
        cursor->repetition -= cursor->index[i] * dimension->stride;
        cursor->index[i] = 0;
    }
    if (__builtin_expect(layout != cursor->layout, 0))
        cursor_next_leaf(cursor);
}

/* If the next `bytes` lie in one piece, passes them and returns their address. Otherwise returns
 * NULL and stays. */
static inline char *cursor_take_flat(struct cursor *cursor, int64_t bytes)
{
    struct run run = cursor_peek(cursor);
    if (run.length < bytes)
        return NULL;
    cursor_advance(cursor, &run, bytes, 1);
    return (char *)run.position;
}

/* Returns how many whole blocks of a list come next, without the list's last. The caller may pass
 * them by adding to `block`. */
static inline int64_t cursor_count_blocks(const struct cursor *cursor)
{
    return cursor->leaf->blocks && !cursor->within ? cursor->leaf->blocks - 1 - cursor->block : 0;
}

/* Moves a cursor that has just started to byte `bytes`, without walking there. */
void cursor_seek(struct cursor *cursor, int64_t bytes);

/* In a nested layout: sets `leaf` to the current one, where it lies. It needs no release. */
void cursor_find_leaf(const struct cursor *cursor, struct layout *leaf);

void cursor_skip(struct cursor *cursor, int64_t bytes);

/* Copies `count` pieces of `to`'s length. */
void run_copy(const struct run *to, const struct run *from, int64_t count);

/* These copy, and advance their cursors. */
void cursor_copy(struct cursor *to, struct cursor *from, int64_t bytes);
void cursor_pack(void *to, struct cursor *from, int64_t bytes);
void cursor_unpack(struct cursor *to, const void *from, int64_t bytes);

/* Lists the next pieces, up to `*count` of them and `bytes` in all, ending on a multiple of `unit`
 * bytes. Sets `*count`, and returns the bytes passed. A unit lies in at most two pieces. */
int64_t cursor_collect(struct cursor *cursor, struct block *pieces, int *count, int64_t bytes,
                       int64_t unit);

#endif

/* Which bytes a datatype covers, in the order in which MPI sends them.
 *
 * A layout is one block, a list of blocks or a sequence of other layouts, repeated along nested
 * dimensions. Contiguous, vector and subarray types need only the block, whatever their size. */
#ifndef DATATYPE_LAYOUT_H
#define DATATYPE_LAYOUT_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    LAYOUT_DIMENSIONS = 8,
    LAYOUT_SHORT_LIST = 256, /* a repetition of no more blocks is never nested */
};

struct block {
    int64_t offset, length;
};

struct dimension {
    int64_t count, stride;
};

struct layout {
    int64_t size;               /* in all */
    int64_t low, high;          /* the first byte covered, and the one past the last */
    int64_t offset;             /* of the first repetition */
    int64_t length;             /* of each repetition */
    int64_t blocks;             /* in each repetition; 0 if that is one block */
    const struct block *list;   /* NULL if the blocks are in nested layouts */
    struct layout_store *store; /* the shared owner of either, or NULL */
    int dimensions;
    struct dimension dimension[LAYOUT_DIMENSIONS]; /* innermost first */
};

/* One of the layouts that make up a repetition of a nested one. */
struct layout_part {
    int64_t start;  /* the bytes in the parts before it */
    int64_t offset; /* in the repetition */
    int64_t shape;  /* which of the store's */
};

struct layout_store {
    atomic_long references;
    uint64_t hash;          /* 0 until a pool needs it */
    _Atomic int64_t serial; /* 0 until layout_serial gives it one */
    int64_t part_count, shape_count;
    struct layout_part *parts;
    struct layout *shapes; /* each with an offset of 0 */
    struct block list[];
};

static inline void layout_set_flat(struct layout *layout, int64_t length)
{
    layout->size = layout->high = layout->length = length;
    layout->low = layout->offset = layout->blocks = 0;
    layout->list = 0;
    layout->store = 0;
    layout->dimensions = 0;
}

static inline bool layout_is_flat(const struct layout *layout)
{
    return !layout->blocks && !layout->dimensions;
}

static inline bool layout_is_nested(const struct layout *layout)
{
    return layout->blocks && !layout->list;
}

/* In all. The layout is not empty. */
static inline int64_t layout_count_blocks(const struct layout *layout)
{
    return layout->size / layout->length * (layout->blocks ? layout->blocks : 1);
}

/* Makes a layout that borrows a list of `size` bytes in all. */
void layout_set_list(struct layout *layout, const struct block *list, int count, int64_t size);

struct list_measure {
    int64_t size, low, high;
    int64_t grain; /* the greatest divisor of all the lengths */
};

/* For a list that cannot be trusted. Returns false if a block is empty, or a sum overflows. */
bool layout_measure_list(const struct block *list, int64_t count, struct list_measure *measure);

/* Returns a number that no other list of this process ever has, or 0 if the list is borrowed. */
int64_t layout_serial(const struct layout *layout);

/* Returns whether two differ at most in their offsets and in what their stores hold. */
bool layout_repeats_alike(const struct layout *one, const struct layout *other);

/* A copy shares the store. Each layout is released once, by any thread. */
void layout_copy(struct layout *copy, const struct layout *layout);
void layout_release(struct layout *layout);

/* The rest return an MPI error class. After a failure the layout is only fit to be released. */
int layout_refuse_overflow(void);

/* Changes only the size and bounds, as layout_repeat would. */
int layout_widen(struct layout *layout, int64_t count, int64_t stride);

static inline int layout_shift(struct layout *layout, int64_t distance)
{
    if (__builtin_add_overflow(layout->offset, distance, &layout->offset) ||
        __builtin_add_overflow(layout->low, distance, &layout->low) ||
        __builtin_add_overflow(layout->high, distance, &layout->high))
        return layout_refuse_overflow();
    return 0;
}

#endif

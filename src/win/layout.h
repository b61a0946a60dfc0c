/* Which bytes a datatype covers, in the order in which MPI sends them.
 *
 * A layout is one block or a list of blocks, repeated along nested dimensions. Contiguous, vector
 * and subarray types need no list, whatever their size. */
#ifndef WIN_LAYOUT_H
#define WIN_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

enum { LAYOUT_DIMENSIONS = 8 };

struct block {
    int64_t offset, length;
};

struct dimension {
    int64_t count, stride;
};

struct layout {
    int64_t size;      /* in all */
    int64_t low, high; /* the first byte covered, and the one past the last */
    int64_t offset;    /* of the first repetition */
    int64_t length;    /* of each repetition */
    int64_t blocks;    /* in `list`; 0 if a repetition is one block */
    const struct block *list;
    struct block_store *store; /* the shared owner of `list`, or NULL */
    int dimensions;
    struct dimension dimension[LAYOUT_DIMENSIONS]; /* innermost first */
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

/* A copy shares the list. Each layout is released once, by any thread. */
void layout_copy(struct layout *copy, const struct layout *layout);
void layout_release(struct layout *layout);

/* The rest return an MPI error class. After a failure the layout is only fit to be released. */
int layout_refuse_overflow(void);

/* Changes only the size and bounds, as layout_repeat would. */
int layout_widen(struct layout *layout, int64_t count, int64_t stride);

int layout_repeat(struct layout *layout, int64_t count, int64_t stride);

static inline int layout_shift(struct layout *layout, int64_t distance)
{
    if (__builtin_add_overflow(layout->offset, distance, &layout->offset) ||
        __builtin_add_overflow(layout->low, distance, &layout->low) ||
        __builtin_add_overflow(layout->high, distance, &layout->high))
        return layout_refuse_overflow();
    return 0;
}

/* Joins layouts end to end. Start it zeroed, and always finish it. */
struct layout_builder {
    int64_t parts;
    struct layout first; /* kept whole in case no other part follows */
    struct block_store *store;
    int64_t blocks, capacity;
    int error;
};

/* Takes over `part`. */
void layout_append(struct layout_builder *builder, struct layout *part);
int layout_finish(struct layout_builder *builder, struct layout *whole);

#endif

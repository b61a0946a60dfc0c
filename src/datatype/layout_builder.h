/* Repeats layouts and joins them end to end, in memory that grows with their number and not with
 * their size.
 *
 * The functions return MPI error classes. After a failure a layout is only fit to be released. */
#ifndef DATATYPE_LAYOUT_BUILDER_H
#define DATATYPE_LAYOUT_BUILDER_H

#include "datatype/layout.h"

/* Start it zeroed, and always finish it. */
struct layout_builder {
    int64_t appended;
    struct layout first; /* kept whole in case no other follows */

    /* The blocks since the last part. */
    struct layout_store *listed;
    int64_t blocks, block_room;

    struct layout nested;
    int64_t part_room, shape_room;
    int error;
};

/* Takes over `part`. */
void layout_append(struct layout_builder *builder, struct layout *part);
int layout_finish(struct layout_builder *builder, struct layout *whole);

int layout_repeat(struct layout *layout, int64_t count, int64_t stride);

#endif

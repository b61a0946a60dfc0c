/* How this process gets at the window memory of a rank on its node. */
#ifndef TARGET_REGION_H
#define TARGET_REGION_H

#include "datatype/layout.h"
#include "target/control.h"

#include <sys/types.h>

struct region {
    struct control *control;
    struct latch *stripes;
    int64_t base; /* the position of byte 0 of the window */
    pid_t pid;    /* whose addresses the positions are, or 0 if ours */
};

/* Returns NULL unless a live window's control page is there. Any offset may be tried. The caller
 * holds the global lock. */
const struct control *region_find_control(int process, int64_t offset);

/* These return MPI error classes, and their callers hold the global lock. */

/* Finds the control page at `offset` in the arena of `process`, and the memory that it names. */
int region_open(struct region *region, int process, int64_t offset);

enum intent {
    INTENT_OWN, /* a rank's own operation, which may crash it as a store of its own would */
    INTENT_READ,
    INTENT_WRITE
};

/* Checks that `layout` lies in the window. In a dynamic one it aims the region at it. Memory that
 * is not there may be an error only when it is read or written. */
int region_check(struct region *region, const struct layout *layout, enum intent intent);

/* If some of those bytes of our own fixed window are missing, has the region reach it through the
 * kernel, which gives an error in place of a crash. region_check does that too. */
void region_guard(struct region *region, int64_t low, int64_t high, enum intent intent);

/* The check for a window that is not dynamic. */
int region_check_bounds(const struct layout *layout, int64_t size);

/* Returns whether this process is sure to survive touching the layout at `base` in its own memory.
 * The global lock is not needed. */
bool region_is_safe(int64_t base, const struct layout *layout, enum intent intent);

/* Roughly the nanoseconds that the kernel takes for a copy between processes, and for each piece.
 */
enum { REGION_CALL_TIME = 2000, REGION_PIECE_TIME = 300 };

/* Copy between the region's pieces and packed bytes of ours. The global lock is not needed. */
enum { REGION_PIECES = 256 };
int region_read(const struct region *region, const struct block *pieces, int count, char *to);
int region_write(const struct region *region, const struct block *pieces, int count,
                 const char *from);

#endif

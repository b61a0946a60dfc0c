/* The memory attached to a dynamic window: a table in its rank's arena that neighbours and ghosts
 * read. The functions return MPI error classes, and their callers hold the guard. */
#ifndef WIN_ATTACHMENT_H
#define WIN_ATTACHMENT_H

#include "win/control.h"
#include "win/layout.h"

/* For the rank itself. */
int attachment_add(struct control *control, const void *memory, int64_t size);
int attachment_remove(struct control *control, const void *memory);
void attachment_clear(struct control *control);

/* Checks that all of `layout`, whose offsets are addresses, is attached. Sets `span` to memory
 * that covers it. */
int attachment_find(struct control *control, const struct layout *layout, struct span *span);

#endif

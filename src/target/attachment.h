/* The memory of a dynamic window. Like MPICH, we serve whatever is at an address, attached or not:
 * PETSc detaches before its peers' operations arrive. So an attachment only says where the rank's
 * arena lies, which others can map. Only under WRAITH_VERBOSE is each one recorded, to tell of the
 * operations that miss. Callers hold the global lock. */
#ifndef TARGET_ATTACHMENT_H
#define TARGET_ATTACHMENT_H

#include "datatype/layout.h"
#include "target/control.h"

/* For the rank itself. Adding returns an MPI error class. */
int attachment_add(struct control *control, const void *memory, int64_t size);
void attachment_remove(struct control *control, const void *memory);
void attachment_clear(struct control *control);

/* Returns memory that covers `layout`, whose offsets are addresses. It may not all be there, unless
 * it is in the arena. */
struct span attachment_find(struct control *control, const struct layout *layout);

/* Returns true only if this process has attached those addresses, and knows so without a search.
 * The global lock is not needed. */
bool attachment_is_known(int64_t low, int64_t high);

#endif

/* A batch in a ghost. */
#ifndef GHOST_BATCH_APPLY_H
#define GHOST_BATCH_APPLY_H

#include "ghost/task.h"

/* Applies all its records, and answers it. */
void batch_apply(struct task *task);

/* Returns whether any of its records, or with `writes_only` any that writes, conflicts with the
 * footprint. */
bool batch_conflicts(struct message *batch, const struct footprint *footprint, bool writes_only);

#endif

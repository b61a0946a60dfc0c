/* A batch in a ghost. */
#ifndef GHOST_BATCH_APPLY_H
#define GHOST_BATCH_APPLY_H

#include "ghost/task.h"

/* Applies all its records, and answers it. */
void records_apply(struct task *task);

/* Returns whether any of its records, or with `writes_only` any that writes, conflicts with the
 * footprint. */
bool records_conflict(struct message *batch, const struct footprint *footprint, bool writes_only);

#endif

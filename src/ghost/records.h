/* A batch in a ghost. */
#ifndef GHOST_RECORDS_H
#define GHOST_RECORDS_H

#include "ghost/task.h"

/* Applies all its records, and answers it. */
void records_apply(struct task *task);

/* Returns whether any of its accumulates touches the memory that `header` describes. */
bool records_overlap(struct message *batch, const struct header *header);

#endif

/* One evaluation of the forces, driven by what has arrived. It has no barrier. */
#ifndef MD_FORCES_FORCES_H
#define MD_FORCES_FORCES_H

#include "md/forces/work.h"

/* Sends the home patches' positions, after running `first` on each unless it is NULL. Every rank
 * publishes exactly once before each evaluation, here or by `republish`. */
void forces_publish(struct engine *engine, patch_job *first, const void *context);

void forces_evaluate(struct engine *engine, const struct evaluation *evaluation);

#endif

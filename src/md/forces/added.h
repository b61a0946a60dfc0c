/* The forces that users add, and that no patch can compute alone: extra bonds, biases and Tcl
 * scripts. They bypass the proxies, and are added to the homes' forces before any home moves. */
#ifndef MD_FORCES_ADDED_H
#define MD_FORCES_ADDED_H

#include "md/patch/home.h"

/* Collective. After each migration. */
void added_assign(struct engine *engine);

/* Once in each evaluation, after the homes have been opened. Sends what other ranks need, and
 * returns the set of terms that are owed. */
unsigned added_start(struct engine *engine);

/* Adds the forces of one term whose data has come, and takes it out of `*owed`. Returns false if
 * there is none, unless `wait` is set. A wait needs only that every rank has begun the evaluation,
 * and that rank 0 has its proxies' positions. */
bool added_finish(struct engine *engine, unsigned *owed, bool wait, bool with_sums);

/* Once all homes have their forces. */
void added_end(struct engine *engine, const struct weights *weights);

/* Whether atoms that stay where they are may have another energy at the next step. */
bool added_depend_on_step(const struct engine *engine);

#endif

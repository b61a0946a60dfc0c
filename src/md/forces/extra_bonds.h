/* The terms of extraBondsFile, whose atoms may lie any distance apart.
 *
 * Ranks that share a term write their atoms' positions to each other as an evaluation begins. Each
 * then computes the whole term and keeps the forces on its own atoms, so nothing is sent back. */
#ifndef MD_FORCES_EXTRA_BONDS_H
#define MD_FORCES_EXTRA_BONDS_H

#include "md/patch/state.h"

/* These three are collective. The first returns NULL for a system without extra terms, and the
 * other two then do nothing. The last must follow each migration. */
struct extra_bonds *extra_bonds_create(const struct system *system, MPI_Comm comm);
void extra_bonds_destroy(struct extra_bonds *extra);
void extra_bonds_assign(struct engine *engine);

/* Once in each evaluation, after the homes have been opened. */
void extra_bonds_send(struct engine *engine);

/* Adds the forces to the homes' and returns true, unless positions are still on their way and
 * `wait` is not set. */
bool extra_bonds_finish(struct engine *engine, bool wait, bool with_sums);

#endif

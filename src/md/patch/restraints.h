/* `constraints`: atoms that are tied to anchors, which may move or turn with the steps. */
#ifndef MD_PATCH_RESTRAINTS_H
#define MD_PATCH_RESTRAINTS_H

#include "md/patch/state.h"

/* Adds to the local patch's forces, and to the energy and the virial in `sums`. */
void restraints_add_forces(const struct engine *engine, struct local_patch *home,
                           struct step_sums *sums);

#endif

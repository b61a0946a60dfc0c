/* Spherical and cylindrical boundaries. */
#ifndef MD_PATCH_BOUNDARIES_H
#define MD_PATCH_BOUNDARIES_H

#include "md/patch/state.h"

/* Adds their forces to the local patch's, and their energy and virial to `sums`. */
void boundaries_add_forces(const struct engine *engine, struct local_patch *home,
                           struct step_sums *sums);

#endif

/* Forces that are the same wherever an atom is: eField and constantForce. */
#ifndef MD_PATCH_FIELDS_H
#define MD_PATCH_FIELDS_H

#include "md/patch/state.h"

/* Adds to the local patch's forces, and to the energy and the virial in `sums`. */
void fields_add_forces(const struct engine *engine, struct local_patch *home,
                       struct step_sums *sums);

#endif

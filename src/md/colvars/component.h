/* The geometry of the components. Lengths are in Å, and angles in degrees. */
#ifndef MD_COLVARS_COMPONENT_H
#define MD_COLVARS_COMPONENT_H

#include "md/colvars/model.h"

double component_value(const struct component *component, struct atom_set sets[],
                       const struct cell *cell);

/* Passes the energy's derivative by component->value on to the sets, and adds the part of the
 * virial that comes from periodic images. Where a value has no gradient, as a distance of 0 or a
 * straight angle, there is no force. */
void component_add_slope(const struct component *component, struct atom_set sets[],
                         const struct cell *cell, double slope, struct tensor *virial);

#endif

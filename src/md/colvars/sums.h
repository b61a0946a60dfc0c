/* Between atoms and the moments of their sets: positions go one way, and forces the other. */
#ifndef MD_COLVARS_SUMS_H
#define MD_COLVARS_SUMS_H

#include "md/colvars/model.h"

/* Returns the index of a new set, to which the caller adds members. */
int sums_add_set(struct colvars *colvars, bool has_shape);

/* Gives each set its moments, and clears its slopes. */
void sums_load(struct colvars *colvars, const double sums[]);

/* Adds (position - origin) force over all atoms. */
void sums_add_virial(const struct colvars *colvars, struct vector origin, struct tensor *virial);

#endif

/* The components of a colvar, with their atom groups. */
#ifndef MD_COLVARS_READ_COMPONENT_H
#define MD_COLVARS_READ_COMPONENT_H

#include "md/colvars/section.h"

/* Adds those of a colvar's section to colvars->components. */
void read_components(struct colvars *colvars, struct section *colvar);

#endif

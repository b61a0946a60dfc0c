/* The readers of parameters, of the PSF and of Amber's topology. */
#ifndef MD_READERS_STRUCTURE_H
#define MD_READERS_STRUCTURE_H

#include "md/topology/topology.h"

/* A CHARMM parameter, stream or topology file. */
bool charmm_read(struct force_field *field, const char *path);

bool xplor_read(struct force_field *field, const char *path);

/* Read the parameters first: their MASS lines name the types of an old PSF. Whatever the result,
 * the topology must be freed. */
bool psf_read(struct topology *topology, struct force_field *field, const char *path);

/* An Amber topology has the parameters too. Whatever the result, both must be freed. */
bool amber_read(struct topology *topology, struct force_field *field, const char *path);

#endif

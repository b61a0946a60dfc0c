/* A periodic box of TIP3P water that needs no files. */
#ifndef MD_SETUP_DEMO_H
#define MD_SETUP_DEMO_H

#include "md/config/configuration.h"
#include "md/topology/topology.h"

#include <stdio.h>

/* Sets the cell and the keywords of a typical run, which the script and command line override.
 * config->demo_atoms becomes the nearest size that a box can have, which the other calls take. */
void demo_configure(struct config *config, int atom_count);

void demo_build(int atom_count, struct force_field *field, struct topology *topology);

/* As source_read(). */
void demo_positions(int atom_count, int first, int count, double *values);

/* So that other programs can open the demo's trajectory. The caller checks the file for errors. */
void demo_print_psf(int atom_count, FILE *file);

#endif

/* NAMD's extended system files, which hold the cell and the piston's state. */
#ifndef MD_READERS_XSC_H
#define MD_READERS_XSC_H

#include "md/settings.h"

/* Reads the last entry, so that an .xst file will do too. */
bool xsc_read(const char *path, struct cell_settings *cell);

/* Sets cell->periodic from the basis. Fails unless all three vectors or none are given. */
bool cell_settings_check(struct cell_settings *cell);

#endif

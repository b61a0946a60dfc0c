/* NAMD's extraBondsFile: a term to a line, with atoms counted from 0. */
#ifndef MD_READERS_EXTRA_BONDS_H
#define MD_READERS_EXTRA_BONDS_H

#include "md/system.h"

/* Adds the file's terms to the system's, but for those whose force constant is 0. */
bool extra_bonds_read(struct system *system, const char *path, bool cosine_angles);

#endif

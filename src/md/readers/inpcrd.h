/* The positions in Amber's text files of coordinates (inpcrd, rst7). As in NAMD, the velocities and
 * the box that may follow are not used. */
#ifndef MD_READERS_INPCRD_H
#define MD_READERS_INPCRD_H

#include "md/io/text.h"

/* Opens a file that must have `count` atoms, and reads up to the first. It must be closed if
 * text->file is set. */
bool inpcrd_open(struct text *text, const char *path, int count);

/* `atom` follows the last one read. */
bool inpcrd_position(struct text *text, int atom, double position[3]);

#endif

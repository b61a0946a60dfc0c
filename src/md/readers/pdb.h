/* The atom records of a PDB file, by column. */
#ifndef MD_READERS_PDB_H
#define MD_READERS_PDB_H

#include "md/io/text.h"

/* In the order of NAMD's names for them: X, Y, Z, O and B. */
enum pdb_column { PDB_X, PDB_Y, PDB_Z, PDB_OCCUPANCY, PDB_BETA };

/* Where the three coordinates, of eight characters each, begin and end. */
#define PDB_COORDINATES_START 30
#define PDB_COORDINATES_END 54

/* Moves to the record of `atom`, which follows the last one read, in a file that must have `count`
 * atoms. Of several models only the first counts. */
bool pdb_next_atom(struct text *text, int atom, int count);

/* Closes the file after its last atom, and fails if there are more. */
bool pdb_finish(struct text *text, int count);

/* A blank or missing occupancy or beta factor is 0. */
bool pdb_value(struct text *text, enum pdb_column column, double *value);
bool pdb_position(struct text *text, double position[3]);

#endif

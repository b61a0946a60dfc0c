/* Properties that a column of a PDB file gives to each atom. */
#ifndef MD_READERS_PDB_COLUMNS_H
#define MD_READERS_PDB_COLUMNS_H

#include "md/readers/pdb.h"
#include "md/system.h"

/* An atom is fixed if its value is not 0, and a lone pair if all its hosts are. */
bool columns_read_fixed(struct system *system, const char *path, enum pdb_column column);

/* An atom is restrained to its place in `anchors_path` if its force constant is not 0. */
bool columns_read_restraints(struct system *system, const char *anchors_path,
                             const char *constants_path, enum pdb_column column);

/* An atom is steered if its occupancy is not 0. Their centre of mass in the file is the start. */
bool columns_read_steered(struct system *system, const char *path);

/* An atom's force is its x, y and z times its occupancy. Without a path all forces are 0. */
bool columns_read_forces(struct system *system, const char *path);

bool columns_read_damping(struct system *system, const char *path, enum pdb_column column);
bool columns_read_coupling(struct system *system, const char *path, enum pdb_column column);

#endif

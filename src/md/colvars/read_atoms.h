/* The keywords that choose a group's atoms, and those that give them reference positions. */
#ifndef MD_COLVARS_READ_ATOMS_H
#define MD_COLVARS_READ_ATOMS_H

#include "md/colvars/atom_files.h"
#include "md/colvars/options.h"

/* Each atom once, in Colvars' order. The list is for free(), and is empty after a problem. */
struct atom_list read_atoms(struct colvars *colvars, struct section *section);

/* From refPositions or refPositionsFile: one for each atom, or with `any_count`, as many as
 * refPositions has. Returns an array for free(), or NULL after a problem, or if there are no atoms.
 */
struct vector *read_references(struct section *section, const struct atom_list *atoms,
                               bool any_count, size_t *count);

#define REFERENCE_KEYWORDS "refPositions refPositionsFile refPositionsCol refPositionsColValue"

#endif

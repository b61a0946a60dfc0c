/* The files that a configuration names: PDB, XYZ, and GROMACS' index files. All these return false
 * after describing the error. */
#ifndef MD_COLVARS_ATOM_FILES_H
#define MD_COLVARS_ATOM_FILES_H

#include "md/colvars/model.h"
#include "md/readers/pdb.h"

#define COLVARS_MOST_MEMBERS 10000000

struct atom_list {
    int32_t *at;
    size_t count, capacity;
};

/* Marks the atoms that have `value` in the column, or if that is 0, anything else. */
struct pdb_mark {
    enum pdb_column column;
    double value;
};

/* Adds the marked atoms, which go by their place in the file, and must be among `atom_count`. */
bool atom_file_select(const char *path, struct pdb_mark mark, int atom_count,
                      struct atom_list *atoms);

/* A position for each of `atoms`. They are all those of a file that has just so many; or else the
 * marked ones, if `mark` is not NULL; or else those at the atoms' own places. The first goes to the
 * lowest atom, and so on. */
bool atom_file_positions(const char *path, const struct pdb_mark *mark,
                         const struct atom_list *atoms, struct vector positions[]);

/* Adds an index file's groups to the named ones. */
bool atom_file_index(const char *path, struct colvars *colvars);

/* NULL if there is none. */
const struct named_group *named_group_find(const struct colvars *colvars, const char *name,
                                           bool from_index);

#endif

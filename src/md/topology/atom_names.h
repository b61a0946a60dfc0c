/* Atoms by segment, residue and name, in any letter case. */
#ifndef MD_TOPOLOGY_ATOM_NAMES_H
#define MD_TOPOLOGY_ATOM_NAMES_H

#include "md/system.h"

/* Longer names are cut, here and in a search. */
struct atom_name atom_name_make(const char *segment, long residue, const char *name, int atom);

void atom_names_sort(struct atom_name names[], int count);

/* The first such atom, or -1. system.names must be sorted, or NULL. */
int atom_names_find(const struct system *system, const char *segment, long residue,
                    const char *name);

#endif

/* Lone pairs take their places from their hosts, and hand their forces to them. All are in one
 * migration group, so this needs no other rank. A range of atoms must hold whole groups. */
#ifndef MD_PATCH_LONE_PAIRS_H
#define MD_PATCH_LONE_PAIRS_H

#include "md/patch/atoms.h"

void lone_pairs_place(const struct system *system, struct atom_state *atoms, int first, int count);

/* `forces` are in the order of the atom_state, and those on lone pairs become 0. Unless it is NULL,
 * `virial` gains what the move changes in the sum of r F. */
void lone_pairs_spread_forces(const struct system *system, const struct atom_state *atoms,
                              int first, int count, struct vector forces[], struct tensor *virial);

#endif

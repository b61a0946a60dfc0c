/* Bonds, angles, Urey-Bradley terms, dihedrals, impropers, CMAP and 1-4 pairs.
 *
 * A term belongs to the rank that is home to its corner patch: the one with the lowest coordinate
 * of its atoms' patches on each axis. So a rank must see the seven upper neighbours of each of its
 * home patches. Distances follow the nearest image, and patches need no lattice shifts.
 *
 * A rank's terms are split into blocks, one for each patch that it sees. A block is the unit of
 * readiness and of a thread's work. */
#ifndef MD_BONDED_BONDED_H
#define MD_BONDED_BONDED_H

#include "md/base/cell.h"
#include "md/settings.h"
#include "md/system.h"

#include <stdbool.h>
#include <stdint.h>

/* A home or proxy patch, as it is after a migration. */
struct bonded_patch {
    int place[3]; /* in the grid of patches */
    bool home;
    int slots;
    const int32_t *atoms; /* the atom in each slot; negative for padding */
};

/* A patch at one step. The arrays have x, y and z for each slot. */
struct bonded_arrays {
    struct vector origin; /* what the positions are relative to */
    const float *positions;
    float *forces;
};

/* In kcal/mol. */
struct bonded_sums {
    double bond, angle, dihedral, improper, cmap;
    double electrostatic, van_der_waals; /* of the 1-4 pairs */
    struct tensor virial;                /* the sum of r (x) F */
};

struct bonded;

/* The system must outlive the result. */
struct bonded *bonded_create(const struct system *system, const struct fixed_settings *settings);
void bonded_destroy(struct bonded *bonded);

/* Call before the first step and whenever the cell changes. */
void bonded_set_cell(struct bonded *bonded, const struct cell *cell);

/* Finds this rank's terms; block i has those whose first atom is in patches[i]. No two patches may
 * have the same place. `grid` is the number of patches along each axis. With `rigid_terms`, the
 * bonds and angles that rigidBonds replaces are included. With `omit_fixed`, terms whose atoms are
 * all ATOM_FIXED are not computed. Uses OpenMP.
 *
 * Returns the number of terms, omitted ones included. The ranks' numbers add up to
 * bonded_term_total() unless a term has been stretched across more than two patches. */
int64_t bonded_assign(struct bonded *bonded, const int grid[3], int patch_count,
                      const struct bonded_patch *patches, bool rigid_terms, bool omit_fixed);
int64_t bonded_term_total(const struct system *system, bool rigid_terms);

/* Returns how many patches a block reads and adds to, which is 0 for a block without terms, and
 * points `patches` at their indices. */
int bonded_block_patches(const struct bonded *bonded, int block, const int **patches);

/* Adds a block's forces to arrays[patch].forces, and its energies and virial to `sums` unless that
 * is NULL. Threads may compute different blocks at once, each with its own forces and sums. */
void bonded_compute(struct bonded *bonded, int block, const struct bonded_arrays *arrays,
                    struct bonded_sums *sums);

#endif

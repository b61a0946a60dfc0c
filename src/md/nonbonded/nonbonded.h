/* Short-range nonbonded forces on the CPU: Lennard-Jones and the real-space part of Coulomb.
 *
 * A pair in system.excluded, which includes the 1-4 pairs, has no Lennard-Jones or Coulomb term
 * here. With PME it gets -q q erf(beta r) / r, which takes back what the mesh adds for it. The 1-4
 * terms and the Ewald self term are not computed here. For multiple time steps, everything here
 * belongs to nonbondedFreq and the mesh alone to fullElectFrequency.
 *
 * Coordinates and forces are x y z floats per atom, without padding. Coordinates are relative to an
 * origin of the caller's choice near the patch. Running out of memory ends the process. */
#ifndef MD_NONBONDED_NONBONDED_H
#define MD_NONBONDED_NONBONDED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "md/settings.h"
#include "md/system.h"

/* So that 16 bits name a row of a pair list. */
#define NONBONDED_MAX_PATCH_ATOMS 65000

struct nonbonded;           /* the force field in the kernels' form; read-only once created */
struct nonbonded_patch;     /* one patch's atoms, be it a home patch or a proxy */
struct nonbonded_compute;   /* a patch or a pair of patches, with its pair list */
struct nonbonded_workspace; /* scratch memory; one for each thread */

/* What to compute beside the forces. */
enum nonbonded_wants { NONBONDED_FORCES = 0, NONBONDED_ENERGY = 1, NONBONDED_VIRIAL = 2 };

struct nonbonded_sums {
    double electrostatic, van_der_waals; /* kcal/mol */
    /* [m][n] is the sum over pairs of (r_i - r_j)[m] f_ij[n] in kcal/mol, where f_ij acts on i, so
     * that repulsion is positive and P = (2 K + trace) / (3 V). */
    double virial[3][3];
};

/* Uses the kernel that settings->kernel names: "auto", "reference" or a variant below. Returns NULL
 * with a message in error if there is none such for this processor. system must outlive the result.
 */
struct nonbonded *nonbonded_create(const struct system *system,
                                   const struct fixed_settings *settings, char *error,
                                   size_t error_size);
void nonbonded_destroy(struct nonbonded *nonbonded);

/* Whether nonbonded_create would accept these, on a processor that has the kernel. */
bool nonbonded_check(const struct fixed_settings *settings, char *error, size_t error_size);

/* How far inside the cutoff a pair list may miss a pair, whose force there is known to be small. */
double nonbonded_negligible_shell(const struct system *system,
                                  const struct fixed_settings *settings);

const char *nonbonded_kernel_name(const struct nonbonded *nonbonded);

/* The kernels that this processor can run, fastest first, and NULL past the last. */
const char *nonbonded_available_kernel(int index);

/* Orders atoms so that neighbours in the order are neighbours in space: slot s is to hold atom
 * order[s]. Any order gives right forces, but only this one gives them quickly. It suits every
 * kernel and the GPU, and it separates the atoms of a hydrogen group. Any thread may call it. */
void nonbonded_sort(int count, const float *coordinates, int32_t *order);

struct nonbonded_workspace *nonbonded_workspace_create(const struct nonbonded *nonbonded);
void nonbonded_workspace_destroy(struct nonbonded_workspace *workspace);

struct nonbonded_patch *nonbonded_patch_create(const struct nonbonded *nonbonded);
void nonbonded_patch_destroy(struct nonbonded_patch *patch);

/* After each migration: the atom in each slot, by its number in the system. count may be 0 and is
 * at most NONBONDED_MAX_PATCH_ATOMS. The computes of this patch notice by themselves. With
 * `omit_fixed`, which all patches must share, pairs of two ATOM_FIXED atoms get no term at all. */
void nonbonded_patch_set_atoms(struct nonbonded_patch *patch, int count, const int32_t *atoms,
                               bool omit_fixed);

/* Before the patch's first compute of each step. Copies the coordinates. */
void nonbonded_patch_set_coordinates(struct nonbonded_patch *patch, const float *coordinates);

/* Adds to forces what computes have gathered since the last call, in kcal/mol/angstrom. */
void nonbonded_patch_take_forces(struct nonbonded_patch *patch, float *forces);

/* The pairs between a and one image of b, or, if b is NULL, the pairs within a. For a patch and its
 * own periodic image, b is a, and only one of two opposite images needs a compute. A compute is
 * cheap to create, and may live as long as its patches do. */
struct nonbonded_compute *nonbonded_compute_create(struct nonbonded_patch *a,
                                                   struct nonbonded_patch *b);
void nonbonded_compute_destroy(struct nonbonded_compute *compute);

/* Adds the compute's forces to its patches, and to sums what wants, a set of enum nonbonded_wants,
 * asks for. offset is the origin of b's image less the origin of a, and may change with the cell;
 * it is not read if b is NULL. The pair list is renewed here whenever atoms have moved far enough.
 *
 * Threads may run different computes at once, also of the same patches, each with its own workspace
 * and sums. Different patches may be set or emptied at once, but not while their computes run. */
void nonbonded_compute_run(struct nonbonded_compute *compute, const double offset[3],
                           unsigned wants, struct nonbonded_workspace *workspace,
                           struct nonbonded_sums *sums);

#endif

/* The mesh part of smooth particle-mesh Ewald (Essmann et al., J. Chem. Phys. 103, 8577), and the
 * self energy. The short-range kernels take back the mesh's share of excluded pairs.
 *
 * Each rank spreads its own atoms on a brick of the grid. The bricks are summed on the ranks that
 * hold slabs or pencils, and the potential comes back the same way. No call of a step need wait for
 * another rank:
 *
 *     pme_begin();
 *     while (!pme_advance(pme, false))
 *         do other work;
 *     pme_gather();
 *
 * Call all but pme_gather() from the main thread, outside parallel regions: they use OpenMP
 * themselves, and time themselves as PHASE_PME_SPREAD and PHASE_PME_FFT. */
#ifndef MD_PME_PME_H
#define MD_PME_PME_H

#include "md/base/cell.h"
#include "md/settings.h"

#include <mpi.h>
#include <stdbool.h>

#define PME_BEGUN (-1)

/* Where a rank's atoms stay, as cell_fractions() gives it. It includes the margin by which atoms
 * may leave their patches, and may reach past the cell. A rank without patches has
 * upper <= lower. */
struct pme_region {
    double lower[3], upper[3];
};

/* A rank's share, in kcal/mol. */
struct pme_sums {
    double energy;
    struct tensor virial; /* the sum of r (x) F */
};

struct pme;

/* Collective. */
struct pme *pme_create(MPI_Comm comm, const struct fixed_settings *settings);
void pme_destroy(struct pme *pme);

/* Every rank calls it, before the first step and between steps when any region changes. */
void pme_set_region(struct pme *pme, const struct pme_region *region);

/* Spreads this rank's charges and sends them. Every rank calls it, with the same cell and the same
 * `with_sums`. Any periodic image of an atom will do, and the arrays are not read afterwards.
 * It waits for the others only to set up the buffers, after pme_set_region() or once the cell has
 * grown by some percent.
 *
 * Returns PME_BEGUN, or the index of an atom that lies outside the region. That atom is left out,
 * and the step goes on so that no other rank is kept waiting. */
int pme_begin(struct pme *pme, const struct cell *cell, int count, const struct vector positions[],
              const double charges[], bool with_sums);

/* Does all the work whose inputs have arrived. Returns true once the potential is back and no other
 * rank needs more of this one; with `wait` it always is. */
bool pme_advance(struct pme *pme, bool wait);

/* Adds weight times the force on atom i to forces[i], for first <= i < first + count. Threads may
 * do different ranges at once. Valid from the end of a step until the next pme_begin(). */
void pme_gather(const struct pme *pme, int first, int count, double weight, struct vector forces[]);

/* Valid for as long, if pme_begin() asked for them. */
struct pme_sums pme_sums(const struct pme *pme);

/* The ranks that transform the grid form rows x columns pencils; one column means slabs. */
void pme_layout(const struct pme *pme, int *rows, int *columns);

#endif

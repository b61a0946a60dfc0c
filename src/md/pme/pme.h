/* The mesh part of smooth particle-mesh Ewald (Essmann et al., J. Chem. Phys. 103, 8577), and the
 * self energy. The short-range kernels take back the mesh's share of excluded pairs.
 *
 * Each rank spreads its own atoms on a brick of the grid. The bricks are summed on the ranks that
 * hold slabs or pencils, and the potential comes back the same way. No call of a step waits for
 * another rank:
 *
 *     pme_start();
 *     while (!pme_advance())
 *         do other work;
 *     pme_finish();
 *
 * Call them from one thread, outside parallel regions: they use OpenMP themselves. */
#ifndef MD_PME_PME_H
#define MD_PME_PME_H

#include "md/settings.h"
#include "md/system.h"

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>

#define PME_STARTED (-1)

/* Where a rank's atoms stay, in fractions of the cell's vectors from its origin, so that the whole
 * cell is -0.5 to 0.5. It includes the margin by which atoms may leave their patches, and may reach
 * past the cell. A rank without patches has upper <= lower. */
struct pme_region {
    double lower[3], upper[3];
};

/* One array of a rank's atoms, such as a patch's. Positions and forces have x, y and z for each
 * atom; any periodic image will do. */
struct pme_atoms {
    int count;
    const int32_t *atoms; /* the system's numbers, for the charges */
    const double *positions;
    double *forces;
};

/* A rank's share, in kcal/mol. */
struct pme_sums {
    double energy;
    double virial[3][3]; /* the sum of r[i] F[j] */
};

/* Seconds spent working in each phase since pme_create(). */
struct pme_times {
    double spread, transform, gather, send;
};

struct pme;

/* Collective. The system must outlive the result. Make a new one if a region changes. */
struct pme *pme_create(MPI_Comm comm, const struct system *system,
                       const struct fixed_settings *settings, const struct pme_region *region);
/* Collective. */
void pme_destroy(struct pme *pme);

/* Spreads the charges and sends them. Every rank calls it, with the same cell (its vectors are the
 * rows of `basis`) and the same `with_sums`. `arrays` and its forces must last until pme_finish();
 * the positions need not.
 *
 * Returns PME_STARTED, or the system's number of an atom that lies outside the region. That atom is
 * left out, and the step goes on so that no other rank is kept waiting. */
int pme_start(struct pme *pme, const double basis[3][3], const double origin[3], int array_count,
              const struct pme_atoms *arrays, bool with_sums);

/* Does all the work whose inputs have arrived. Returns true once pme_finish() may be called. */
bool pme_advance(struct pme *pme);

/* Adds the forces to the arrays, and the energy and the virial to `sums` if they were asked for. */
void pme_finish(struct pme *pme, struct pme_sums *sums);

struct pme_times pme_times(const struct pme *pme);

/* The ranks that transform the grid form rows x columns pencils; one column means slabs. */
void pme_layout(const struct pme *pme, int *rows, int *columns);

#endif

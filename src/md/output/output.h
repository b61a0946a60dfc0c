/* What the engine calls while it runs, to have the log and the files written.
 *
 * Rank 0 writes everything. It sees the atoms one range at a time, so no rank holds them all. */
#ifndef MD_OUTPUT_OUTPUT_H
#define MD_OUTPUT_OUTPUT_H

#include "md/base/vector.h"
#include "md/settings.h"

#include <stdbool.h>
#include <stdint.h>

enum atom_field {
    FIELD_POSITION, /* angstrom; never wrapped, so that each atom moves continuously */
    FIELD_VELOCITY, /* angstrom/fs, at the same time as the positions */
    FIELD_FORCE,    /* kcal/mol/angstrom: the sum of all terms, without constraint forces */
};

/* Gives out the engine's atoms. */
struct atom_reader {
    /* Collective, with the same arguments everywhere except `values`, which only rank 0 has. Fills
     * values[3 * (i - first) + axis] for first <= i < first + count. */
    void (*fetch)(void *engine, enum atom_field field, int first, int count, double *values);
    void *engine;
};

/* The sums over all atoms at one step, in kcal/mol. */
struct energies {
    int64_t step;
    double bond, angle, dihedral, improper, cmap, electrostatic, van_der_waals;
    double boundary; /* restraints, walls and tclBC */
    double misc;     /* SMD, Colvars, eField and tclForces */
    double kinetic;
    double half_step_kinetic; /* the mean of those half a step before and after */
    double temperature;
    double volume;                               /* 0 if the system is not periodic */
    double pressure[3][3], group_pressure[3][3]; /* in bar */
    /* Only with NEED_MOMENTA. In amu, angstrom and TIME_UNIT, about the cell's origin. */
    double momentum[3], angular_momentum[3];
};

static inline double energies_potential(const struct energies *e)
{
    return e->bond + e->angle + e->dihedral + e->improper + e->cmap + e->electrostatic +
           e->van_der_waals + e->boundary + e->misc;
}

static inline double mean_diagonal(const double tensor[3][3])
{
    return (tensor[0][0] + tensor[1][1] + tensor[2][2]) / 3;
}

enum output_need {
    NEED_ENERGIES = 1, /* call output_energies() for this step, now or later */
    NEED_ATOMS = 2,    /* call output_atoms() at this step */
    NEED_MOMENTA = 4,  /* in those energies */
};

struct colvars;
struct output;

/* The set of enum output_need at a step of the current run. It is cheap, the same on every rank,
 * and may be asked ahead of time. A run's first and last steps always need energies. */
unsigned output_wants(const struct output *output, int64_t step);

/* Prints the ENERGY, PRESSURE and MOMENTUM lines. Steps come in ascending order. Only rank 0 need
 * call it. */
void output_energies(struct output *output, const struct energies *energies);

/* Collective. Writes the trajectory frames and the restart set that are due. Returns false on every
 * rank if writing failed; the run should then stop. */
bool output_atoms(struct output *output, int64_t step, const struct cell_settings *cell,
                  const struct atom_reader *atoms);

/* These two communicate nothing, and only rank 0 writes. The first prints an SMD line. The second
 * is for every step, and writes what is due to the trajectory and state files of Colvars. */
void output_steering(struct output *output, int64_t step, int period, struct vector centre,
                     struct vector force);
bool output_colvars(struct output *output, int64_t step, struct colvars *colvars);

/* Call after every step; it communicates nothing. Prints the TIMING and progress lines. */
void output_step_done(struct output *output, int64_t step);

#endif

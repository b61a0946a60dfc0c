/* Energies, temperature and pressure: from the threads' sums to what the log and the piston need.
 */
#ifndef MD_INTEGRATE_MEASURE_H
#define MD_INTEGRATE_MEASURE_H

#include "md/forces/forces.h"
#include "md/output/output.h"

enum { STEP_SUMS_DOUBLES = sizeof(struct step_sums) / sizeof(double) };

/* Before an evaluation that is measured. */
void measure_clear(struct engine *engine);

/* These add a home patch's share to the worker's sums, and need the whole forces. The first is
 * enough for the temperature and the pressure of groups; its `timestep` is 0 for atoms that take no
 * steps. The pressure of atoms needs the second too. */
void measure_groups(const struct engine *engine, const struct local_patch *home,
                    struct worker *worker, double timestep);
void measure_half_steps(const struct engine *engine, const struct local_patch *home,
                        struct worker *worker);

/* These need no forces. The first stands in for measure_groups where only the temperature counts.
 */
double measure_twice_kinetic(const struct engine *engine, const struct local_patch *home);
void measure_momenta(const struct engine *engine, const struct local_patch *home,
                     struct worker *worker);

/* This rank's sums, after the evaluation. */
struct step_sums measure_rank(struct engine *engine);

/* The rest take the sums of all ranks. */
bool measure_is_sound(const struct engine *engine, const struct step_sums *sums);
double measure_potential(const struct step_sums *sums);

/* In kcal/mol/Å^3; zero without a volume. */
struct tensor measure_pressure(const struct step_sums *sums, double volume, bool by_groups);

struct energies measure_energies(const struct engine *engine, const struct step_sums *sums,
                                 int64_t step, double volume);

/* Of all atoms that are free to move, less the constraints and any conserved momentum. */
int64_t measure_degrees_of_freedom(const struct engine *engine);

/* The groups or atoms whose pressure drives the piston, less those that are fixed, and less one for
 * a conserved momentum and for each axis that fixCellDims holds. */
int64_t measure_piston_bodies(const struct engine *engine);

#endif

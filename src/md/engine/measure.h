/* Energies, temperature and pressure: from the threads' sums to what the log and the piston need.
 */
#ifndef MD_ENGINE_MEASURE_H
#define MD_ENGINE_MEASURE_H

#include "forces.h"

enum { TALLY_DOUBLES = sizeof(struct tally) / sizeof(double) };

/* Before an evaluation that is measured. */
void measure_clear(struct engine *engine);

/* Adds a home patch's motion to the worker's tally. It needs the whole forces. The virial of the
 * constraints, which only the log's atomic pressure needs, is optional. */
void measure_home(struct engine *engine, struct view *home, struct worker *worker,
                  bool constraint_virial);

/* This rank's sums, after the evaluation. */
struct tally measure_rank(struct engine *engine);

/* The rest take the sums of all ranks. */
bool measure_is_sound(const struct engine *engine, const struct tally *tally);
double measure_potential(const struct tally *tally);

/* In kcal/mol/Å^3; zero without a volume. */
struct tensor measure_pressure(const struct tally *tally, double volume, bool by_groups);

struct energies measure_energies(const struct engine *engine, const struct tally *tally,
                                 int64_t step, double volume);

/* Of all atoms that are free to move, less the constraints and any conserved momentum. */
int64_t measure_degrees_of_freedom(const struct engine *engine);

#endif

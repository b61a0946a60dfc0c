/* The Langevin piston (Feller et al., J. Chem. Phys. 103, 4613). Every rank works out the same. */
#ifndef MD_ENGINE_PISTON_H
#define MD_ENGINE_PISTON_H

#include "state.h"

/* Advances the strain rate over one period of the slowest force, from the sums of all ranks.
 * Returns false, with `failure` set, if the cell runs away. */
bool piston_push(struct engine *engine, const struct tally *tally);

/* What one time step multiplies x, y and z by. */
struct vector piston_stretch(const struct engine *engine);

#endif

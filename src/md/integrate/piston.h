/* The Langevin piston (Feller et al., J. Chem. Phys. 103, 4613). Every rank works out the same. */
#ifndef MD_INTEGRATE_PISTON_H
#define MD_INTEGRATE_PISTON_H

#include "md/patch/state.h"

/* The two halves of the strain rate's advance over one period of the slowest force, each from the
 * sums of all ranks at its own end of the period. The first returns false, with `failure` set, if
 * the cell runs away. */
bool piston_begin(struct engine *engine, const struct step_sums *sums);
void piston_finish(struct engine *engine, const struct step_sums *sums);

/* After a run under the piston has failed: rewrites `failure` if too light a piston was the cause.
 */
void piston_explain_failure(const struct engine *engine);

/* What one time step multiplies x, y and z by. */
struct vector piston_stretch(const struct engine *engine);

#endif

/* What acts on all velocities together: zeroMomentum, rescaleFreq, stochRescale and tCouple. Each
 * goes by the sums of one step alone and acts as the next begins, so a restart needs no state. */
#ifndef MD_INTEGRATE_RESCALE_H
#define MD_INTEGRATE_RESCALE_H

#include "md/patch/state.h"

/* Whether any of them acts on the velocities of engine.step. */
bool rescale_is_due(const struct engine *engine);

/* `sums` are those of all ranks, with the kinetic energy and, for zeroMomentum, the momentum. */
void rescale_velocities(struct engine *engine, const struct step_sums *sums);

#endif

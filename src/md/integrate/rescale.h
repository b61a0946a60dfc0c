/* What acts on all velocities together: zeroMomentum, rescaleFreq, stochRescale and tCouple. */
#ifndef MD_INTEGRATE_RESCALE_H
#define MD_INTEGRATE_RESCALE_H

#include "md/patch/state.h"

/* All but rescaleFreq go by the sums of one step alone and act as the next begins, so a restart
 * needs no state. This tells whether any of them acts on the velocities of engine.step. */
bool rescale_is_due(const struct engine *engine);

/* `sums` are those of all ranks, with the kinetic energy and, for zeroMomentum, the momentum. */
void rescale_velocities(struct engine *engine, const struct step_sums *sums);

/* rescaleFreq acts at the multiples of its period, by the mean temperature of the steps since the
 * last. Each thread keeps its own sum over these, so ranks add theirs up only once.
 *
 * The first of these comes before each step's forces, and the second when a home's velocities have
 * reached that step. If the window ends there, the sums of all ranks must then close it. */
void rescale_open_step(struct engine *engine, bool first_of_run);
void rescale_follow_forces(struct engine *engine, const struct local_patch *home,
                           struct worker *worker);
bool rescale_window_ends(const struct engine *engine);
void rescale_close_window(struct engine *engine, const struct step_sums *sums);

/* For when the velocities have been replaced. */
void rescale_forget_window(struct engine *engine);

#endif

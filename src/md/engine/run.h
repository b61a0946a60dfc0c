/* What dynamics, minimisation and the PME benchmark share. */
#ifndef MD_ENGINE_RUN_H
#define MD_ENGINE_RUN_H

#include "md/engine/engine.h"
#include "md/patch/state.h"

/* Collective. Takes on the settings, and leaves the atoms in their patches and on their
 * constraints. */
bool engine_prepare(struct engine *engine, const struct run_settings *settings, int64_t step);

/* Collective. Has the trajectory and restart files of the present step written. */
bool engine_write_atoms(struct engine *engine, struct output *output);

/* Moves on by one step, which Colvars counts too. */
void engine_next_step(struct engine *engine);

/* After a run's first evaluation, and before engine_check(), which tells the result. */
void engine_check_colvars(struct engine *engine);

/* After each step's last evaluation: has SMD's line and the files of Colvars written. It is
 * collective only at the `last` step of a run, and until then leaves a failure to engine_check().
 */
bool engine_write_biases(struct engine *engine, struct output *output, bool last);

#endif

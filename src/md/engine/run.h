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

#endif

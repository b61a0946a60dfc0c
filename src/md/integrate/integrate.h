/* Velocity Verlet on one home patch. A step is integrate_begin, the forces, and integrate_finish.
 */
#ifndef MD_INTEGRATE_INTEGRATE_H
#define MD_INTEGRATE_INTEGRATE_H

#include "md/patch/state.h"

/* From engine.step to the next: the thermostat, half a kick, the drift and the constraints. The
 * context is the piston's stretch of each axis, a struct vector, or NULL. */
patch_job integrate_begin;

/* The second half kick. With `exact`, velocities are then free of motion along the constraints;
 * without, that is left to the next integrate_begin, which gives the same trajectory. */
void integrate_finish(struct engine *engine, struct local_patch *home, bool exact);

/* Takes the motion along the constraints out of the velocities. It needs no worker or context. */
patch_job integrate_constrain_velocities;

/* Replaces the velocities if reassignFreq says so at this step. */
void integrate_reassign(struct engine *engine, struct local_patch *home, struct worker *worker);

/* Collective. Takes the net momentum out of the velocities. */
void integrate_stop_drift(struct engine *engine);

/* A velocity from the Maxwell distribution, in Å/fs, given three normal numbers. */
struct vector integrate_thermal_velocity(struct vector normal, double temperature,
                                         double inverse_mass);

#endif

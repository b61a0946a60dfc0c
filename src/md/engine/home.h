/* Between a home patch's atoms, which are doubles in group order, and its view, which has floats in
 * the kernels' order. */
#ifndef MD_ENGINE_HOME_H
#define MD_ENGINE_HOME_H

#include "state.h"

/* After a migration: finds the atoms' images and slots. */
patch_job home_arrange;

/* After a migration or a change of settings: masses, charges, friction and constraints. */
patch_job home_describe;

/* Writes the view's positions. */
patch_job home_show_positions;

/* How the terms of the force are put together. A weight is 0 where a term is not due. */
struct weights {
    double nonbonded, mesh;
    bool has_mesh; /* traits.forces holds the mesh's force */
    bool whole;    /* fill traits.whole_forces too */
};

/* Fills traits.forces from the view, the inbox, the mesh and the restraints, and clears the inbox.
 */
void home_sum_forces(struct engine *engine, struct view *home, struct worker *worker,
                     const struct weights *weights);

#endif

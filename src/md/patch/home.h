/* Between a home patch's atoms, which are doubles in group order, and its local patch, which has
 * floats in the kernels' order. */
#ifndef MD_PATCH_HOME_H
#define MD_PATCH_HOME_H

#include "md/patch/state.h"

/* After a migration: finds the atoms' images and slots. */
patch_job home_arrange;

/* After a migration or a change of settings: masses, charges, friction and constraints. */
patch_job home_fill_data;

/* Places the lone pairs, and writes the local patch's positions. */
patch_job home_pack_positions;

/* How the terms of the force are put together. A weight is 0 where a term is not due. */
struct weights {
    double nonbonded, mesh;
    bool has_mesh; /* atom_data.forces holds the mesh's force */
    bool whole;    /* fill atom_data.whole_forces too */
};

/* Fills atom_data.forces from the local patch, the inbox, the mesh, the restraints, fields and
 * boundaries, and clears the inbox. The forces on lone pairs go to their hosts. */
void home_sum_forces(struct engine *engine, struct local_patch *home, struct worker *worker,
                     const struct weights *weights);

#endif

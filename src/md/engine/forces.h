/* One evaluation of the forces, driven by what has arrived. It has no barrier. */
#ifndef MD_ENGINE_FORCES_H
#define MD_ENGINE_FORCES_H

#include "home.h"

struct evaluation {
    bool nonbonded;
    bool energies, virial; /* either needs every term, and leaves its sums with the workers */
    struct weights weights;
    /* Runs on each home patch as soon as its forces are complete. May be NULL. */
    patch_job *then;
    const void *context;
    bool republish; /* `then` moves the atoms, and their positions go out for the next evaluation */
};

/* Sends the home patches' positions, after running `first` on each unless it is NULL. Every rank
 * publishes exactly once before each evaluation, here or by `republish`. */
void forces_publish(struct engine *engine, patch_job *first, const void *context);

void forces_evaluate(struct engine *engine, const struct evaluation *evaluation);

#endif

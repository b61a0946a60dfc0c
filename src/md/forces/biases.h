/* SMD and Colvars, whose energies are functions of a few sums over atoms.
 *
 * Each rank starts a one-sided reduction of its atoms' share as an evaluation begins, and goes on
 * with its other work. With the totals it computes the whole bias, and the forces on its own atoms.
 */
#ifndef MD_FORCES_BIASES_H
#define MD_FORCES_BIASES_H

#include "md/colvars/colvars.h"
#include "md/patch/state.h"

struct biases {
    struct colvars *colvars;                      /* NULL without */
    struct vector steered_centre, steering_force; /* SMD's, at the last evaluation */

    struct reduction *reduction;
    int sum_count;
    double *sums; /* the steered atoms' moment, and then those of Colvars */
    int own_count;
    size_t own_room;
    struct biased_atom *own;
};

/* Collective, and between runs. Sets engine.biases. `colvars` may be NULL, and is not copied. Call
 * it again after any change to its variables. */
void biases_configure(struct engine *engine, struct colvars *colvars);

/* Collective. Accepts NULL. */
void biases_destroy(struct biases *biases);

/* The rest need engine.biases. As their namesakes in added.h. */
void biases_assign(struct engine *engine);
void biases_start(struct engine *engine);
bool biases_finish(struct engine *engine, bool wait);

#endif

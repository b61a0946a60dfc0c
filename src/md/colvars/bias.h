/* Harmonic restraints and walls, and how they move. */
#ifndef MD_COLVARS_BIAS_H
#define MD_COLVARS_BIAS_H

#include "md/colvars/model.h"

/* Puts a new bias where its move begins. */
void bias_start(struct colvars *colvars, struct bias *bias);

/* The stage that the step lies in, from 0 to bias->stages. */
int bias_stage(const struct colvars *colvars, const struct bias *bias);

/* Moves the bias to the step, sets its energy and work, and adds to its variables' forces. */
void bias_evaluate(struct colvars *colvars, struct bias *bias);

/* Keeps what the next step's work is measured from. */
void bias_end_step(struct colvars *colvars, struct bias *bias);

#endif

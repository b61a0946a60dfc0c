/* LJcorrection: what the cutoff and the switching leave out of the Lennard-Jones energy and virial
 * of a uniform fluid. */
#ifndef MD_INTEGRATE_LJ_TAIL_H
#define MD_INTEGRATE_LJ_TAIL_H

#include "md/patch/state.h"

/* Zero unless the settings ask for it. */
struct lj_tail lj_tail_compute(const struct system *system, const struct fixed_settings *settings);

#endif

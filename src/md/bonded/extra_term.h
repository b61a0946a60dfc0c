/* One term of an extraBondsFile, in double precision and at any distance. */
#ifndef MD_BONDED_EXTRA_TERM_H
#define MD_BONDED_EXTRA_TERM_H

#include "md/bonded/bonded.h"

/* Sets the force on each of the term's atoms, and adds its energy and virial to `sums` unless that
 * is NULL. Each atom counts at its image nearest the one before it. */
void extra_term_compute(const struct extra_term *term, const struct cell *cell,
                        const struct vector positions[4], struct vector forces[4],
                        struct bonded_sums *sums);

#endif

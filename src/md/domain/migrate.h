/* Migration: hydrogen groups go to the patches that now hold their parents. It is the one moment at
 * which the grid, the plan, the balance and the owners of bonded terms may change. */
#ifndef MD_DOMAIN_MIGRATE_H
#define MD_DOMAIN_MIGRATE_H

#include "md/patch/state.h"

/* Collective. Returns false, with `failure` set, after a fault or if no grid fits. */
bool migrate(struct engine *engine);

/* Collective. The steps between migrations: stepspercycle, or a divisor of it if atoms would get
 * too far at their present speeds. */
int migrate_period(const struct engine *engine);

#endif

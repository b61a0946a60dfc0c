/* Rigid bonds to hydrogen: SETTLE for water, SHAKE and RATTLE for the other hydrogen groups.
 *
 * A set covers one array of atoms, such as a patch's. It must hold whole hydrogen groups, each with
 * its atoms in the same periodic image. Threads may work on different sets at once. */
#ifndef MD_CONSTRAINTS_CONSTRAINTS_H
#define MD_CONSTRAINTS_CONSTRAINTS_H

#include "md/base/vector.h"
#include "md/settings.h"
#include "md/system.h"

#include <stdbool.h>
#include <stdint.h>

#define CONSTRAINTS_HELD (-1)

struct constraint_set;

/* Makes an empty set. The system must outlive it. */
struct constraint_set *constraints_create(const struct system *system,
                                          const struct fixed_settings *settings);
void constraints_destroy(struct constraint_set *set);

/* Call after each migration. atoms[i] is the atom at index i of the arrays, or negative for none.
 * It is fastest where each group's atoms are adjacent and in the system's order. With
 * `fixed_atoms`, those marked ATOM_FIXED have infinite mass. */
void constraints_assign(struct constraint_set *set, int count, const int32_t *atoms,
                        bool fixed_atoms);

/* Moves `positions` onto the constraints, along the bonds as they lie in `reference`, and adds the
 * displacement over `interval` to `velocities` unless that is NULL.
 *
 * Before step 0, pass the positions as their own reference: this is how NAMD moves them.
 *
 * Returns CONSTRAINTS_HELD, or the system's number of a parent atom whose group has no solution. */
int constraints_correct_positions(const struct constraint_set *set, const struct vector *reference,
                                  struct vector *positions, struct vector *velocities,
                                  double interval);

/* Removes the velocities along the constraints. */
void constraints_correct_velocities(const struct constraint_set *set,
                                    const struct vector *positions, struct vector *velocities);

#endif

/* Random chain molecules with every kind of bonded term, and those terms' textbook energies. */
#ifndef TEST_MD_PHYSICS_CHAINS_H
#define TEST_MD_PHYSICS_CHAINS_H

#include "md/bonded/bonded.h"

#define CHAIN_ATOMS 2500

/* Positions are whole chains, not wrapped into the cell. */
void chains_build(const struct cell *cell, struct system *system, struct vector positions[]);

/* Forces and the virial come from central differences of each term's energy. */
void chains_evaluate(const struct system *system, const struct fixed_settings *settings,
                     const struct vector positions[], struct vector forces[],
                     struct bonded_sums *sums);

#endif

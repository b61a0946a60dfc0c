/* Turns the settings and the force field into the constants that the fast kernels use. */
#ifndef MD_NONBONDED_TABULATE_H
#define MD_NONBONDED_TABULATE_H

#include <stddef.h>

#include "md/nonbonded/potential.h"
#include "md/settings.h"
#include "md/system.h"

/* False, with a message, if PMETolerance is beyond the reach of the fit to the mesh's share. */
bool tabulate_supports(const struct fixed_settings *settings, char *error, size_t error_size);

struct potential tabulate_potential(const struct fixed_settings *settings);

/* Where the CPU's switching function lies in r^2 / 2: m and h of simd_pairs.h, in square angstrom.
 * Without switching it starts at the cutoff. */
struct switch_range {
    float middle, half_width;
};

struct switch_range tabulate_switch_range(const struct fixed_settings *settings);

/* A charge times this, times another such, over r is an energy in kcal/mol. */
double tabulate_charge_unit(const struct fixed_settings *settings);

/* 12 a and 6 b of each pair of types, in the order of system.lj. The caller frees the result. */
float *tabulate_lennard_jones(const struct system *system);

#endif

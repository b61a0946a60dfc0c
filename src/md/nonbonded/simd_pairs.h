/* The pair potentials for vectors of pairs. potential.h explains the constants. */
#ifndef MD_NONBONDED_SIMD_PAIRS_H
#define MD_NONBONDED_SIMD_PAIRS_H

#include "md/nonbonded/simd.h"

/* Constant wherever it is read, so that each variant compiles to its own loop. */
struct variant {
    int ewald_degree;
    bool energy, force_switching, masked, table;
};

/* Those that every step needs, ready as vectors. */
struct constants {
    const struct potential *scalar;
    vector cutoff2, switch_scale, switch_shift;
    vector numerator[EWALD_HIGH_DEGREE + 1], denominator[EWALD_HIGH_DEGREE];
};

struct pairs {
    vector r2[INTERLEAVED];
    vector inverse[INTERLEAVED], inverse2[INTERLEAVED]; /* 1 / r and 1 / r^2, or 0 if excluded */
    vector repulsion[INTERLEAVED], dispersion[INTERLEAVED]; /* 12 a / r^12 and 6 b / r^6 */
    vector force[INTERLEAVED];                              /* -(dE/dr) / r */
    vector electrostatic[INTERLEAVED], van_der_waals[INTERLEAVED];
};

SIMD_INLINE void spread_constants(const struct potential *potential, struct constants *constants)
{
    constants->scalar = potential;
    constants->cutoff2 = splat(potential->cutoff2);
    constants->switch_scale = splat(potential->switch_scale);
    constants->switch_shift = splat(potential->switch_shift);
    for (int k = 0; k <= EWALD_HIGH_DEGREE; k++)
        constants->numerator[k] = splat(potential->force_numerator[k]);
    for (int k = 0; k < EWALD_HIGH_DEGREE; k++)
        constants->denominator[k] = splat(potential->force_denominator[k]);
}

SIMD_INLINE vector mesh_force(const struct constants *constants, int degree, vector r2)
{
    vector numerator = constants->numerator[degree] * r2 + constants->numerator[degree - 1];
    vector denominator = r2 + constants->denominator[degree - 1];
#pragma GCC unroll 8
    for (int k = degree - 2; k >= 0; k--) {
        numerator = numerator * r2 + constants->numerator[k];
        denominator = denominator * r2 + constants->denominator[k];
    }
    return divide(numerator, denominator);
}

SIMD_INLINE vector mesh_energy(const struct potential *potential, vector r2)
{
    vector numerator = splat(potential->energy_numerator[EWALD_HIGH_DEGREE]);
    vector denominator = splat(1);
#pragma GCC unroll 8
    for (int k = EWALD_HIGH_DEGREE - 1; k >= 0; k--) {
        numerator = numerator * r2 + potential->energy_numerator[k];
        denominator = denominator * r2 + potential->energy_denominator[k];
    }
    return numerator / denominator;
}

/* Sets force and electrostatic, for unit charges. */
SIMD_INLINE void coulomb(const struct constants *constants, struct variant variant,
                         struct pairs *pairs)
{
    EACH_ROW (u) {
        vector r2 = pairs->r2[u], inverse = pairs->inverse[u], inverse2 = pairs->inverse2[u];
        if (variant.ewald_degree) {
            /* E = 1 / r - erf(beta r) / r */
            pairs->force[u] = inverse * inverse2 - mesh_force(constants, variant.ewald_degree, r2);
            if (variant.energy)
                pairs->electrostatic[u] = inverse - mesh_energy(constants->scalar, r2);
        } else {
            /* E = (1 - shift r^2)^2 / r */
            float shift = constants->scalar->coulomb_shift;
            vector rest = 1 - r2 * shift;
            pairs->force[u] = inverse * rest * (rest * inverse2 + 4 * shift);
            pairs->electrostatic[u] = inverse * rest * rest;
        }
    }
}

/* E = (a / r^12 - b / r^6) S(u), with dS/d(r^2) = -6 scale (u - u^2). */
SIMD_INLINE void switch_potential(const struct constants *constants, struct pairs *pairs, int row)
{
    vector u = at_least_zero(pairs->r2[row] * constants->switch_scale + constants->switch_shift);
    vector slope = u - u * u, factor = 1 - u * (u + slope + slope);
    vector force_r = pairs->repulsion[row] - pairs->dispersion[row];
    vector energy_12 = force_r - pairs->dispersion[row];
    pairs->force[row] += force_r * (factor * pairs->inverse2[row]);
    pairs->force[row] += energy_12 * (slope * constants->switch_scale);
    pairs->van_der_waals[row] = energy_12 * factor * (1.0F / 12);
}

/* Beyond s, the force of r^-(2 n) is multiplied by gain (1 - r^n / c^n), which is 1 at s. */
SIMD_INLINE void switch_force(const struct potential *potential, struct pairs *pairs, int row)
{
    vector r3 = pairs->r2[row] * pairs->r2[row] * pairs->inverse[row], r6 = r3 * r3;
    vector rest6 = 1 - r6 * potential->inverse_cutoff6, rest3 = 1 - r3 * potential->inverse_cutoff3;
    vector repulsion = pairs->repulsion[row] * minimum(rest6 * potential->repulsion_gain, splat(1));
    vector dispersion =
        pairs->dispersion[row] * minimum(rest3 * potential->dispersion_gain, splat(1));
    pairs->force[row] += (repulsion - dispersion) * pairs->inverse2[row];

    lane_mask within = less(pairs->r2[row], splat(potential->switch2));
    pairs->van_der_waals[row] =
        repulsion * choose(within, 1 - r6 * r6 * potential->repulsion_shift, rest6) * (1.0F / 12) -
        dispersion * choose(within, 1 - r6 * potential->dispersion_shift, rest3) * (1.0F / 6);
}

/* Adds to force, and sets van_der_waals. */
SIMD_INLINE void lennard_jones(const struct constants *constants, struct variant variant,
                               struct pairs *pairs)
{
    EACH_ROW (u) {
        if (variant.force_switching)
            switch_force(constants->scalar, pairs, u);
        else
            switch_potential(constants, pairs, u);
    }
}

#endif

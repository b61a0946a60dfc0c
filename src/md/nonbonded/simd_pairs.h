/* The pair potentials for vectors of pairs. potential.h explains the constants.
 *
 * A Newton step yields 2 / r with one multiplication less than 1 / r. So the terms below are off by
 * constant factors, which charge_scale and depth_scale take back once for each cluster. */
#ifndef MD_NONBONDED_SIMD_PAIRS_H
#define MD_NONBONDED_SIMD_PAIRS_H

#include "md/nonbonded/simd.h"

/* Constant wherever it is read, so that each variant compiles to its own loop. */
struct variant {
    int ewald_degree;
    bool energy, force_switching, masked, table;
};

/* Of polynomials in r^2, lowest power first. The denominator's highest has factor 1. */
struct ratio {
    vector numerator[EWALD_HIGH_DEGREE + 1], denominator[EWALD_HIGH_DEGREE];
};

struct constants {
    float charge_scale, depth_scale;
    vector cutoff2, coulomb_shift;
    struct ratio mesh_force, mesh_energy;
    struct {
        vector middle, start, square, twice_square, twice_cube; /* m, -h, h^2, 2 h^2 and 2 h^3 */
    } cubic;
    struct {
        vector switch2, inverse_cutoff3, inverse_cutoff6;
        vector repulsion_gain, dispersion_gain, repulsion_shift, dispersion_shift;
    } forced;
};

struct pairs {
    vector r2;
    vector inverse, inverse2; /* 2 / r and 4 / r^2, or 0 if excluded */
    /* Times weight, the other two are 12 a / r^12 and 6 b / r^6, times depth_scale. */
    vector weight, repulsion, dispersion;
};

struct term {
    vector force; /* -(dE/dr) / r */
    vector energy;
};

SIMD_INLINE void spread_ratio(const float *numerator, const float *denominator, struct ratio *ratio)
{
    for (int k = 0; k <= EWALD_HIGH_DEGREE; k++)
        ratio->numerator[k] = splat(8 * numerator[k]);
    for (int k = 0; k < EWALD_HIGH_DEGREE; k++)
        ratio->denominator[k] = splat(denominator[k]);
}

SIMD_INLINE void spread_constants(const struct nonbonded *nonbonded, struct constants *constants)
{
    const struct potential *potential = &nonbonded->potential;
    double h = nonbonded->switch_range.half_width;
    constants->charge_scale = 1.0F / 8;
    constants->depth_scale = potential->force_switching ? 1.0F / 4 : (float)(1 / (16 * h * h * h));
    constants->cutoff2 = splat(potential->cutoff2);
    constants->coulomb_shift = splat(potential->coulomb_shift);
    spread_ratio(potential->force_numerator, potential->force_denominator, &constants->mesh_force);
    spread_ratio(potential->energy_numerator, potential->energy_denominator,
                 &constants->mesh_energy);

    constants->cubic.middle = splat(nonbonded->switch_range.middle);
    constants->cubic.start = splat((float)-h);
    constants->cubic.square = splat((float)(h * h));
    constants->cubic.twice_square = splat((float)(2 * h * h));
    constants->cubic.twice_cube = splat((float)(2 * h * h * h));

    /* These multiply powers of 2 r^3. */
    constants->forced.inverse_cutoff3 = splat(potential->inverse_cutoff3 / 2);
    constants->forced.inverse_cutoff6 = splat(potential->inverse_cutoff6 / 4);
    constants->forced.dispersion_shift = splat(potential->dispersion_shift / 4);
    constants->forced.repulsion_shift = splat(potential->repulsion_shift / 16);
    constants->forced.repulsion_gain = splat(potential->repulsion_gain);
    constants->forced.dispersion_gain = splat(potential->dispersion_gain);
    constants->forced.switch2 = splat(potential->switch2);
}

SIMD_INLINE vector evaluate(const struct ratio *ratio, int degree, vector r2)
{
    vector denominator = r2 + ratio->denominator[degree - 1];
    vector numerator = ratio->numerator[degree] * r2 + ratio->numerator[degree - 1];
#pragma GCC unroll 8
    for (int k = degree - 2; k >= 0; k--) {
        denominator = denominator * r2 + ratio->denominator[k];
        numerator = numerator * r2 + ratio->numerator[k];
    }
    return divide(numerator, denominator);
}

/* E = 1 / r - erf(beta r) / r, for charges of 8 */
SIMD_INLINE struct term ewald(const struct constants *constants, int degree,
                              const struct pairs *pairs)
{
    return (struct term){
        pairs->inverse * pairs->inverse2 - evaluate(&constants->mesh_force, degree, pairs->r2),
        4 * pairs->inverse - evaluate(&constants->mesh_energy, EWALD_HIGH_DEGREE, pairs->r2),
    };
}

/* E = (1 - shift r^2)^2 / r, for charges of 8 */
SIMD_INLINE struct term shifted_coulomb(const struct constants *constants,
                                        const struct pairs *pairs)
{
    vector rest = 1 - pairs->r2 * constants->coulomb_shift, damped = pairs->inverse * rest;
    return (struct term){damped * (rest * pairs->inverse2 + 16 * constants->coulomb_shift),
                         4 * damped * rest};
}

/* E = (a / r^12 - b / r^6) S. Switching takes z = r^2 / 2 - m from -h to h, and there
 * 4 h^3 S = 2 h^3 - 3 h^2 z + z^3. About its middle the cubic shares the most with its slope. */
SIMD_INLINE struct term switch_potential(const struct constants *constants,
                                         const struct pairs *pairs)
{
    vector z = at_least(0.5F * pairs->r2 - constants->cubic.middle, constants->cubic.start);
    vector slope = constants->cubic.square - z * z;
    vector factor = constants->cubic.twice_cube - z * (slope + constants->cubic.twice_square);
    vector of_repulsion = factor * pairs->inverse2 + slope, of_dispersion = of_repulsion + slope;
    return (struct term){
        pairs->repulsion * of_repulsion - pairs->dispersion * of_dispersion,
        (pairs->repulsion - 2 * pairs->dispersion) * factor * (1.0F / 3),
    };
}

/* Beyond s, the force of r^-(2 n) is multiplied by gain (1 - r^n / c^n), which is 1 at s. */
SIMD_INLINE struct term switch_force(const struct constants *constants, const struct pairs *pairs)
{
    vector r3 = pairs->r2 * pairs->r2 * pairs->inverse, r6 = r3 * r3;
    vector rest6 = 1 - r6 * constants->forced.inverse_cutoff6;
    vector rest3 = 1 - r3 * constants->forced.inverse_cutoff3;
    vector repulsion =
        pairs->repulsion * minimum(rest6 * constants->forced.repulsion_gain, splat(1));
    vector dispersion =
        pairs->dispersion * minimum(rest3 * constants->forced.dispersion_gain, splat(1));

    lane_mask within = less(pairs->r2, constants->forced.switch2);
    vector of_repulsion = choose(within, 1 - r6 * r6 * constants->forced.repulsion_shift, rest6);
    vector of_dispersion = choose(within, 1 - r6 * constants->forced.dispersion_shift, rest3);
    return (struct term){
        (repulsion - dispersion) * pairs->inverse2,
        (repulsion * of_repulsion - 2 * dispersion * of_dispersion) * (1.0F / 3),
    };
}

/* To be multiplied by the pairs' charges. */
SIMD_INLINE struct term coulomb(const struct constants *constants, struct variant variant,
                                const struct pairs *pairs)
{
    return variant.ewald_degree ? ewald(constants, variant.ewald_degree, pairs)
                                : shifted_coulomb(constants, pairs);
}

/* To be multiplied by the pairs' weight. */
SIMD_INLINE struct term lennard_jones(const struct constants *constants, struct variant variant,
                                      const struct pairs *pairs)
{
    return variant.force_switching ? switch_force(constants, pairs)
                                   : switch_potential(constants, pairs);
}

#endif

/* The constants of the pair potentials in single precision, for the SIMD and the GPU kernels.
 * This file is also part of the OpenCL source, so it includes nothing. */
#ifndef MD_NONBONDED_POTENTIAL_H
#define MD_NONBONDED_POTENTIAL_H

/* Of the fits below. The energy has the high degree, the force only for a tight PMETolerance. */
#define EWALD_LOW_DEGREE 4
#define EWALD_HIGH_DEGREE 5

/* Below, c is the cutoff and s the switching distance, in angstrom. */
struct potential {
    float cutoff2, switch2; /* c^2 and s^2 */

    /* Switching multiplies Lennard-Jones by 1 - 3 u^2 + 2 u^3, u = max(0, scale r^2 + shift). Both
     * are 0 without switching. */
    float switch_scale, switch_shift;

    /* Force switching, after Steinbach and Brooks, J. Comput. Chem. 15, 667 (1994). */
    float inverse_cutoff3, inverse_cutoff6;
    float repulsion_gain, dispersion_gain;   /* c^6 / (c^6 - s^6) and c^3 / (c^3 - s^3) */
    float repulsion_shift, dispersion_shift; /* (c s)^-6 and (c s)^-3 */

    float coulomb_shift; /* c^-2 if Coulomb's law is shifted, or 0 if it is truncated */

    /* What the mesh adds for a pair of unit charges, E = erf(beta r) / r and -(dE/dr) / r, each as
     * a ratio of polynomials in r^2. Lowest power first; a denominator's highest has factor 1. */
    float force_numerator[EWALD_HIGH_DEGREE + 1], force_denominator[EWALD_HIGH_DEGREE];
    float energy_numerator[EWALD_HIGH_DEGREE + 1], energy_denominator[EWALD_HIGH_DEGREE];

    int ewald_degree; /* that of the force, or 0 without PME */
    int force_switching;
};

#endif

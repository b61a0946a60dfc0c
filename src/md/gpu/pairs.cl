/* The pair potentials on the device; simd_pairs.h has the same for the CPU, and potential.h
 * explains the constants. In a term, x is -(dE/dr) / r and y is E. */

/* For unit charges; inverse is 1 / r, or 0 for an excluded pair. */
FUNCTION float2 coulomb(const struct potential *potential, int degree, float r2, float inverse)
{
    float2 term;
    if (degree == 0) {
        /* E = (1 - shift r^2)^2 / r */
        float rest = 1 - r2 * potential->coulomb_shift;
        term.x = inverse * rest * (rest * inverse * inverse + 4 * potential->coulomb_shift);
        term.y = inverse * rest * rest;
        return term;
    }
    /* E = 1 / r - erf(beta r) / r */
    float numerator = potential->force_numerator[degree], denominator = 1;
#pragma unroll
    for (int k = degree - 1; k >= 0; k--) {
        numerator = numerator * r2 + potential->force_numerator[k];
        denominator = denominator * r2 + potential->force_denominator[k];
    }
    term.x = inverse * inverse * inverse - DIVIDE(numerator, denominator);
    numerator = potential->energy_numerator[EWALD_HIGH_DEGREE];
    denominator = 1;
#pragma unroll
    for (int k = EWALD_HIGH_DEGREE - 1; k >= 0; k--) {
        numerator = numerator * r2 + potential->energy_numerator[k];
        denominator = denominator * r2 + potential->energy_denominator[k];
    }
    term.y = inverse - DIVIDE(numerator, denominator);
    return term;
}

/* factors are 12 a and 6 b of E = a / r^12 - b / r^6. */
FUNCTION float2 lennard_jones(const struct potential *potential, bool force_switching,
                              float2 factors, float r2, float inverse)
{
    float inverse2 = inverse * inverse, inverse6 = inverse2 * inverse2 * inverse2;
    float repulsion = factors.x * inverse6 * inverse6, dispersion = factors.y * inverse6;
    float2 term;
    if (!force_switching) {
        /* E S(u), with dS/d(r^2) = -6 scale (u - u^2) */
        float u = fmax(r2 * potential->switch_scale + potential->switch_shift, 0.0f);
        float slope = u - u * u, factor = 1 - u * (u + 2 * slope);
        float force_r = repulsion - dispersion, energy_12 = force_r - dispersion;
        term.x = force_r * factor * inverse2 + energy_12 * slope * potential->switch_scale;
        term.y = energy_12 * factor * (1.0f / 12);
        return term;
    }
    /* Beyond s, the force of r^-(2 n) is multiplied by gain (1 - r^n / c^n), which is 1 at s. */
    float r3 = r2 * r2 * inverse, r6 = r3 * r3;
    float rest6 = 1 - r6 * potential->inverse_cutoff6, rest3 = 1 - r3 * potential->inverse_cutoff3;
    repulsion *= fmin(rest6 * potential->repulsion_gain, 1.0f);
    dispersion *= fmin(rest3 * potential->dispersion_gain, 1.0f);
    term.x = (repulsion - dispersion) * inverse2;
    bool within = r2 < potential->switch2;
    term.y = repulsion * (within ? 1 - r6 * r6 * potential->repulsion_shift : rest6) * (1.0f / 12) -
             dispersion * (within ? 1 - r6 * potential->dispersion_shift : rest3) * (1.0f / 6);
    return term;
}

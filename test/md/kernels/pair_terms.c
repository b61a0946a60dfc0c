/* Prints the pair potentials as one instruction set computes them, for test_md_pair_terms.py.
 *
 * An argument holds a cutoff, a switching distance, 1 for force switching or else 0, and beta or
 * 0. For each, DISTANCES lines follow: r^2, then -(dE/dr) / r and E for unit charges, for 1 / r^12
 * and for -1 / r^6. */
#include <stdio.h>
#include <stdlib.h>

#ifndef KERNEL
#define KERNEL "md/nonbonded/kernel_portable.c"
#endif

#include KERNEL /* NOLINT(bugprone-suspicious-include) */

enum { DISTANCES = 256, TERMS = 3 };
#define SHORTEST 0.5

static SIMD_TARGET void print_terms(const struct nonbonded *nonbonded)
{
    struct constants constants;
    spread_constants(nonbonded, &constants);
    struct variant variant = {.ewald_degree = nonbonded->potential.ewald_degree,
                              .force_switching = nonbonded->potential.force_switching};
    double step = (nonbonded->settings.cutoff - SHORTEST) / DISTANCES;
    for (int first = 0; first < DISTANCES; first += LANES) {
        struct pairs pairs = {0};
        for (int lane = 0; lane < LANES; lane++) {
            double r = SHORTEST + (first + lane + 0.5) * step;
            pairs.r2[lane] = (float)(r * r);
        }
        invert(pairs.r2, &pairs.inverse, &pairs.inverse2);
        vector inverse6 = pairs.inverse2 * pairs.inverse2 * pairs.inverse2 / 64;
        struct pairs repulsive = pairs, dispersive = pairs;
        repulsive.repulsion = 12 * inverse6 * inverse6;
        dispersive.dispersion = 6 * inverse6;
        struct term terms[TERMS] = {coulomb(&constants, variant, &pairs),
                                    lennard_jones(&constants, variant, &repulsive),
                                    lennard_jones(&constants, variant, &dispersive)};
        for (int lane = 0; lane < LANES; lane++) {
            printf("%.17g", pairs.r2[lane]);
            for (int k = 0; k < TERMS; k++) {
                double scale = k == 0 ? constants.charge_scale : constants.depth_scale;
                printf(" %.10g %.10g", scale * terms[k].force[lane], scale * terms[k].energy[lane]);
            }
            putchar('\n');
        }
    }
}

int main(int argc, char **argv)
{
    if (!usable()) {
        puts("unusable");
        return 0;
    }
    for (int k = 1; k < argc; k++) {
        struct nonbonded nonbonded = {0};
        struct fixed_settings *settings = &nonbonded.settings;
        char *rest = argv[k];
        settings->cutoff = strtod(rest, &rest);
        settings->switch_distance = strtod(rest, &rest);
        settings->force_switching = strtod(rest, &rest) != 0;
        settings->ewald_beta = strtod(rest, &rest);
        settings->switching = settings->switch_distance < settings->cutoff;
        settings->pme = settings->ewald_beta > 0;
        settings->shifted_coulomb = settings->switching && !settings->pme;
        nonbonded.potential = tabulate_potential(settings);
        nonbonded.switch_range = tabulate_switch_range(settings);
        print_terms(&nonbonded);
    }
    return 0;
}

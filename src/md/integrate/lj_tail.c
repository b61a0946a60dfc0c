#include "md/integrate/lj_tail.h"

#include "md/base/memory.h"

#include <stdlib.h>

/* The sums of a and b over ordered pairs of atoms. LJcorrectionAlt takes all N^2 of them.
 * LJcorrection takes the mean over the pairs that interact, times the square of the number of atoms
 * that interact with their own type. */
static struct lj_pair sum_pairs(const struct system *system, bool all)
{
    int types = system->lj_type_count;
    double *counts = allocate(types, sizeof *counts), pairs = 0, sites = 0;
    for (int atom = 0; atom < system->atom_count; atom++)
        counts[system->lj_type[atom]]++;
    struct lj_pair sum = {0, 0};
    for (int s = 0; s < types; s++)
        for (int t = 0; t < types; t++) {
            struct lj_pair pair = system->lj[s * types + t];
            if (pair.a == 0 && pair.b == 0)
                continue;
            double count = counts[s] * (counts[t] - (s == t && !all));
            sum = (struct lj_pair){sum.a + count * pair.a, sum.b + count * pair.b};
            pairs += count;
            sites += s == t ? counts[s] : 0;
        }
    free(counts);
    double scale = all || pairs == 0 ? 1 : sites * sites / pairs;
    return (struct lj_pair){scale * sum.a, scale * sum.b};
}

/* E V = 2 pi times the integral of r^2 (U - U as it is computed). A switched potential has no jump,
 * so the virial equals the energy. At a plain cutoff, it is that of the forces beyond. */
struct lj_tail lj_tail_compute(const struct system *system, const struct fixed_settings *settings)
{
    if (!settings->lj_correction && !settings->lj_correction_alt)
        return (struct lj_tail){0, 0};
    struct lj_pair sum = sum_pairs(system, settings->lj_correction_alt);
    double c = settings->cutoff, s = settings->switch_distance, c3 = pow(c, 3), s3 = pow(s, 3);
    if (!settings->switching) {
        double repulsion = 2 * M_PI / 9 * sum.a / pow(c, 9), attraction = 2 * M_PI / 3 * sum.b / c3;
        return (struct lj_tail){repulsion - attraction, 4 * repulsion - 2 * attraction};
    }
    double energy;
    if (settings->force_switching) {
        energy = 16 * M_PI / 9 * sum.a / (c3 * s3 * (c3 + s3)) -
                 4 * M_PI * sum.b * log(c / s) / (c3 - s3);
    } else {
        double quartic = 3 * (c3 * c + s3 * s) + 9 * (c3 * s + s3 * c) + 11 * c * c * s * s;
        energy = 16 * M_PI / pow(c + s, 3) * (sum.a * quartic / (315 * pow(c * s, 5)) - sum.b / 3);
    }
    return (struct lj_tail){energy, energy};
}

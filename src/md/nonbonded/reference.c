/* The plain kernel that the fast ones are checked against: every pair of a compute, in double
 * precision, straight from the formulas and without a pair list. */
#include <math.h>
#include <stdlib.h>

#include "md/base/memory.h"
#include "md/base/units.h"
#include "md/nonbonded/internal.h"
#include "md/nonbonded/tabulate.h"

/* In kcal/mol, and kcal/mol/angstrom for the slope dE/dr. */
struct term {
    double energy, slope;
};

/* r^-(2 n) as force switching leaves it: (r^-n - c^-n)^2 / (1 - (s / c)^n) beyond s, and
 * r^-(2 n) - (c s)^-n within. */
static struct term force_switched_power(int n, double r, double s, double c)
{
    if (r <= s)
        return (struct term){pow(r, -2 * n) - pow(c * s, -n), -2 * n * pow(r, -2 * n - 1)};
    double gain = 1 / (1 - pow(s / c, n)), excess = pow(r, -n) - pow(c, -n);
    return (struct term){gain * excess * excess, -2 * n * gain * excess * pow(r, -n - 1)};
}

static struct term lennard_jones(const struct fixed_settings *settings, struct lj_pair pair,
                                 double r)
{
    double c = settings->cutoff, s = settings->switch_distance;
    if (settings->force_switching) {
        struct term twelve = force_switched_power(6, r, s, c);
        struct term six = force_switched_power(3, r, s, c);
        return (struct term){pair.a * twelve.energy - pair.b * six.energy,
                             pair.a * twelve.slope - pair.b * six.slope};
    }
    double inverse6 = 1 / (r * r * r * r * r * r);
    struct term plain = {(pair.a * inverse6 - pair.b) * inverse6,
                         (6 * pair.b - 12 * pair.a * inverse6) * inverse6 / r};
    if (!settings->switching || r <= s)
        return plain;
    /* S = (c^2 - r^2)^2 (c^2 + 2 r^2 - 3 s^2) / (c^2 - s^2)^3 */
    double rest = c * c - r * r, width = c * c - s * s, width3 = width * width * width;
    double factor = rest * rest * (c * c + 2 * r * r - 3 * s * s) / width3;
    double slope = 12 * r * rest * (s * s - r * r) / width3;
    return (struct term){plain.energy * factor, plain.slope * factor + plain.energy * slope};
}

/* For charges whose product, with the Coulomb constant, is 1. */
static struct term coulomb(const struct fixed_settings *settings, bool excluded, double r)
{
    if (settings->pme) {
        double beta = settings->ewald_beta;
        if (excluded && r == 0)
            return (struct term){-M_2_SQRTPI * beta, 0};
        double energy = (excluded ? -erf(beta * r) : erfc(beta * r)) / r;
        return (struct term){energy, -(energy + M_2_SQRTPI * beta * exp(-beta * beta * r * r)) / r};
    }
    if (excluded)
        return (struct term){0, 0};
    if (!settings->shifted_coulomb)
        return (struct term){1 / r, -1 / (r * r)};
    double c2 = settings->cutoff * settings->cutoff, rest = 1 - r * r / c2;
    return (struct term){rest * rest / r, -rest * rest / (r * r) - 4 * rest / c2};
}

double reference_greatest_force(const struct system *system, const struct fixed_settings *settings,
                                double r)
{
    double charge = 0, dispersive = 0;
    for (int atom = 0; atom < system->atom_count; atom++)
        charge = fmax(charge, fabs(system->charge[atom]));
    /* Mixed pairs lie between those of like atoms, and NBFIX changes little at long range. */
    for (size_t type = 0; type < (size_t)system->lj_type_count; type++) {
        struct lj_pair pair = system->lj[type * system->lj_type_count + type];
        dispersive = fmax(dispersive, fabs(lennard_jones(settings, pair, r).slope));
    }
    double charges = COULOMB / settings->dielectric * charge * charge;
    return charges * fabs(coulomb(settings, false, r).slope) + dispersive;
}

static bool is_excluded(const struct system *system, int32_t i, int32_t j)
{
    for (int k = system->excluded.first[i]; k < system->excluded.first[i + 1]; k++)
        if (system->excluded.atoms[k] == j)
            return true;
    return false;
}

/* Returns the force on i over the separation r_i - r_j. */
static double interact(const struct nonbonded *nonbonded, int32_t i, int32_t j, double r,
                       struct nonbonded_sums *sums)
{
    const struct system *system = nonbonded->system;
    const struct fixed_settings *settings = &nonbonded->settings;
    bool excluded = is_excluded(system, i, j);
    double charges = COULOMB / settings->dielectric * system->charge[i] * system->charge[j];
    struct term electric = coulomb(settings, excluded, r), dispersive = {0, 0};
    if (!excluded) {
        size_t pair = (size_t)system->lj_type[i] * system->lj_type_count + system->lj_type[j];
        dispersive = lennard_jones(settings, system->lj[pair], r);
    }
    sums->electrostatic += charges * electric.energy;
    sums->van_der_waals += dispersive.energy;
    return excluded && r == 0 ? 0 : -(charges * electric.slope + dispersive.slope) / r;
}

static void hand_over(struct nonbonded_patch *patch, const double *forces)
{
    patch_lock_forces(patch);
    for (int k = 0; k < 3 * patch->count; k++)
        patch->forces[k] += (float)forces[k];
    patch_unlock_forces(patch);
}

static void add_sums(struct nonbonded_sums *sums, const struct nonbonded_sums *own, unsigned wants)
{
    if (wants & NONBONDED_ENERGY) {
        sums->electrostatic += own->electrostatic;
        sums->van_der_waals += own->van_der_waals;
    }
    for (int m = 0; m < 3 && (wants & NONBONDED_VIRIAL); m++)
        for (int n = 0; n < 3; n++)
            sums->virial[m][n] += own->virial[m][n];
}

static void run(struct nonbonded_compute *compute, const double shift[3], unsigned wants,
                struct nonbonded_workspace *workspace, struct nonbonded_sums *sums)
{
    (void)workspace;
    const struct nonbonded_patch *a = compute->a, *b = compute->b;
    double cutoff2 = a->nonbonded->settings.cutoff * a->nonbonded->settings.cutoff;
    double *on_a = allocate(3 * (size_t)a->count, sizeof *on_a);
    double *on_b = allocate(3 * (size_t)b->count, sizeof *on_b);
    struct nonbonded_sums own = {0};
    for (int i = 0; i < a->count; i++)
        for (int j = compute->self ? i + 1 : 0; j < b->count; j++) {
            double d[3];
            for (int m = 0; m < 3; m++)
                d[m] = a->clusters[CLUSTER_FIELDS * i + m] + shift[m] -
                       b->clusters[CLUSTER_FIELDS * j + m];
            double r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
            if (r2 >= cutoff2 || (slot_is_fixed(a, i, 1) && slot_is_fixed(b, j, 1)))
                continue;
            double scale = interact(a->nonbonded, a->atoms[i], b->atoms[j], sqrt(r2), &own);
            for (int m = 0; m < 3; m++) {
                on_a[3 * i + m] += scale * d[m];
                on_b[3 * j + m] -= scale * d[m];
                for (int n = 0; n < 3; n++)
                    own.virial[m][n] += scale * d[m] * d[n];
            }
        }
    hand_over(compute->a, on_a);
    hand_over(compute->b, on_b);
    add_sums(sums, &own, wants);
    free(on_b);
    free(on_a);
}

static bool usable(void)
{
    return true;
}

/* With one lane, a cluster is an atom. */
const struct kernel kernel_reference = {"reference", 1, usable, NULL, run};

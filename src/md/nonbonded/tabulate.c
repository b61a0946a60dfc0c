#include "md/nonbonded/tabulate.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "md/base/memory.h"
#include "md/base/units.h"

enum { SAMPLES = 128, MAX_UNKNOWNS = 2 * EWALD_HIGH_DEGREE + 1, REWEIGHTINGS = 6 };

/* Of (beta cutoff)^2. Below the first the fits have more factors than they can use; the second
 * is reached near PMETolerance 1e-7; beyond the third, where erfc is 1e-14, the force's fit has
 * poles. */
#define NARROWEST_RANGE 7.0
#define LOW_DEGREE_RANGE 12.0
#define WIDEST_RANGE 30.0

/* In square angstrom: switching over about 0.02 angstrom. */
#define NARROW_SWITCH 0.1

/* erf(z) / z */
static double mesh_energy(double z2)
{
    return erf(sqrt(z2)) / sqrt(z2);
}

/* -(d/dz (erf(z) / z)) / z */
static double mesh_force(double z2)
{
    return (mesh_energy(z2) - M_2_SQRTPI * exp(-z2)) / z2;
}

static double dot(const double *a, const double *b)
{
    double sum = 0;
    for (int s = 0; s < SAMPLES; s++)
        sum += a[s] * b[s];
    return sum;
}

/* The mix of the first count columns that is closest to the next one. Modified Gram-Schmidt,
 * because the normal equations of a rational fit are beyond double precision. */
static void least_squares(int count, double columns[][SAMPLES], double *solution)
{
    double upper[MAX_UNKNOWNS][MAX_UNKNOWNS + 1] = {0};
    for (int k = 0; k < count; k++) {
        double norm = dot(columns[k], columns[k]);
        for (int later = k + 1; later <= count; later++) {
            upper[k][later] = dot(columns[k], columns[later]) / norm;
            for (int s = 0; s < SAMPLES; s++)
                columns[later][s] -= upper[k][later] * columns[k][s];
        }
    }
    for (int k = count - 1; k >= 0; k--) {
        solution[k] = upper[k][count];
        for (int later = k + 1; later < count; later++)
            solution[k] -= upper[k][later] * solution[later];
    }
}

/* Fits P / Q to scale * function(beta^2 r^2) for beta^2 r^2 up to range. Each round makes
 * (P - function Q) / Q_before small (Sanathanan and Koerner), with Q(0) = 1. Errors at the end of
 * the range weigh 1 + slant times as much as those at its start. */
static void fit_ratio(double (*function)(double), int degree, double range, double beta,
                      double scale, double slant, float *numerator, float *denominator)
{
    double solution[MAX_UNKNOWNS] = {0}; /* P's factors from power 0, then Q's from power 1 */
    for (int round = 0; round < REWEIGHTINGS; round++) {
        double columns[MAX_UNKNOWNS + 1][SAMPLES];
        for (int s = 0; s < SAMPLES; s++) {
            double t = (1 - cos(M_PI * (s + 0.5) / SAMPLES)) / 2, value = function(t * range);
            double before = 1;
            for (int k = 1; k <= degree; k++)
                before += solution[degree + k] * pow(t, k);
            double weight = (1 + slant * t) / before;
            for (int k = 0; k <= degree; k++)
                columns[k][s] = pow(t, k) * weight;
            for (int k = 1; k <= degree; k++)
                columns[degree + k][s] = -value * columns[k][s];
            columns[2 * degree + 1][s] = value * weight;
        }
        least_squares(2 * degree + 1, columns, solution);
    }
    double t_per_r2 = beta * beta / range;
    double leading = solution[2 * degree] * pow(t_per_r2, degree);
    for (int k = 0; k <= degree; k++)
        numerator[k] = (float)(scale * solution[k] * pow(t_per_r2, k) / leading);
    for (int k = 0; k < degree; k++)
        denominator[k] = (float)((k ? solution[degree + k] : 1) * pow(t_per_r2, k) / leading);
}

bool tabulate_supports(const struct fixed_settings *settings, char *error, size_t error_size)
{
    if (!settings->pme || settings->ewald_beta * settings->cutoff <= sqrt(WIDEST_RANGE))
        return true;
    snprintf(
        error, error_size,
        "PMETolerance %g is far below what single-precision forces resolve. Use 1e-14 or more.",
        settings->pme_tolerance);
    return false;
}

struct potential tabulate_potential(const struct fixed_settings *settings)
{
    double c = settings->cutoff, s = settings->switch_distance, beta = settings->ewald_beta;
    struct potential potential = {
        .cutoff2 = (float)(c * c),
        .switch2 = (float)(s * s),
        .coulomb_shift = settings->shifted_coulomb ? (float)pow(c, -2) : 0,
        .inverse_cutoff3 = (float)pow(c, -3),
        .inverse_cutoff6 = (float)pow(c, -6),
    };
    if (settings->switching && s < c) {
        potential.force_switching = settings->force_switching;
        potential.switch_scale = (float)(1 / (c * c - s * s));
        potential.switch_shift = (float)(-s * s / (c * c - s * s));
        potential.repulsion_gain = (float)(1 / (1 - pow(s / c, 6)));
        potential.dispersion_gain = (float)(1 / (1 - pow(s / c, 3)));
        potential.repulsion_shift = (float)pow(c * s, -6);
        potential.dispersion_shift = (float)pow(c * s, -3);
    }
    if (settings->pme) {
        double range = fmax(beta * beta * c * c, NARROWEST_RANGE);
        potential.ewald_degree = range <= LOW_DEGREE_RANGE ? EWALD_LOW_DEGREE : EWALD_HIGH_DEGREE;
        /* Far pairs are many, and their error in the force is multiplied by r. */
        fit_ratio(mesh_force, potential.ewald_degree, range, beta, pow(beta, 3), 20,
                  potential.force_numerator, potential.force_denominator);
        fit_ratio(mesh_energy, EWALD_HIGH_DEGREE, range, beta, beta, 0, potential.energy_numerator,
                  potential.energy_denominator);
    }
    return potential;
}

/* Short of the cubic's start its slope is the rounding error of h^2. That would show if h were
 * small, so a small h keeps only as many bits as leave its square exact. */
struct switch_range tabulate_switch_range(const struct fixed_settings *settings)
{
    double c = settings->cutoff, s = settings->switch_distance;
    if (!settings->switching || s >= c)
        return (struct switch_range){(float)(c * c / 2 + 1), 1};
    double h = (c * c - s * s) / 4;
    if (h < NARROW_SWITCH) {
        double last_bit = ldexp(1, ilogb(h) + 1 - FLT_MANT_DIG / 2);
        h = round(h / last_bit) * last_bit;
    }
    return (struct switch_range){(float)(c * c / 2 - h), (float)h};
}

double tabulate_charge_unit(const struct fixed_settings *settings)
{
    return sqrt(COULOMB / settings->dielectric);
}

float *tabulate_lennard_jones(const struct system *system)
{
    size_t pairs = (size_t)system->lj_type_count * system->lj_type_count;
    float *table = allocate(2 * pairs, sizeof *table);
    for (size_t pair = 0; pair < pairs; pair++) {
        table[2 * pair] = (float)(12 * system->lj[pair].a);
        table[2 * pair + 1] = (float)(6 * system->lj[pair].b);
    }
    return table;
}

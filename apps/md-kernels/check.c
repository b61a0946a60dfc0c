/* Compares kernels with the reference kernel while a sample moves, stretches and migrates. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "driver.h"
#include "tasks.h"

static const struct recipe recipes[] = {
    {"switch", {8, 8, 12}, {2, 2, 3}, true, true, false, 9, 7.5, 1e-6, 0.4, 0, 0},
    {"force-switch", {10, 9, 9}, {2, 1, 1}, true, true, true, 12, 10, 1e-6, 0.4, 0, 0},
    {"truncated", {6, 6, 6}, {1, 1, 1}, true, true, false, 8, 8, 1e-8, 1, 0, 0},
    {"vacuum", {16, 5, 5}, {4, 1, 1}, false, false, false, 9, 7, 0, 0.6, 0.45, 0},
    {"vacuum-force-switch", {7, 7, 3}, {2, 2, 1}, false, false, true, 7, 5, 0, 0.6, 0, 0},
    {"vacuum-truncated", {6, 5, 3}, {2, 2, 1}, false, false, false, 7, 7, 0, 0.6, 0, 0},
    {"loose-ewald", {7, 7, 7}, {2, 2, 2}, true, true, false, 7, 6, 1e-4, 0, 0, 0},
    {"tight-ewald", {7, 7, 7}, {2, 2, 2}, true, true, false, 7, 6, 1e-12, 0.2, 0.3, 0},
    {"fixed", {7, 6, 6}, {2, 1, 1}, true, true, false, 7, 6, 1e-6, 0.4, 0, 0.7},
    {"vacuum-fixed", {6, 5, 4}, {2, 1, 1}, false, false, false, 7, 6, 0, 0.4, 0, 0.7},
    {"one-molecule", {1, 1, 1}, {1, 1, 1}, false, true, false, 9, 7, 1e-6, 0, 0, 0},
};

enum stage { FRESH, LIST_REUSED, SQUEEZED, ONE_PLANE_MOVED, MIGRATED, COLLIDED, STAGES };

/* Each figure is an error over its limit. */
struct errors {
    double force, energy, virial;
};

static void worsen(double *worst, double error, double limit)
{
    double ratio = fabs(error) / limit;
    *worst = isnan(ratio) ? INFINITY : fmax(*worst, ratio);
}

/* The limits are a tenth of those for whole runs, but for the pairs that rounding puts on the other
 * side of the cutoff: without switching, their force there is not 0. In a collision a list may miss
 * pairs, so long as the limit for whole runs holds. */
static void compare_forces(const struct sample *sample, const struct driver *driver,
                           const struct driver *reference, enum stage stage, struct errors *errors)
{
    double limit = stage == COLLIDED ? 0.03 : sample->settings.switching ? 0.003 : 0.01;
    for (int p = 0; p < sample->patch_count; p++) {
        const float *got = driver_forces(driver, p), *right = driver_forces(reference, p);
        for (int k = 0; k < 3 * sample->patches[p].count; k += 3) {
            double error2 = 0, size2 = 0;
            for (int m = k; m < k + 3; m++) {
                error2 += pow(got[m] - right[m], 2);
                size2 += pow(right[m], 2);
            }
            worsen(&errors->force, sqrt(error2), limit + 5e-5 * sqrt(size2));
        }
    }
}

static void compare_sums(const struct sample *sample, struct nonbonded_sums got,
                         struct nonbonded_sums right, struct errors *errors)
{
    double floor = 0.001 + 1e-6 * sample->system.atom_count;
    worsen(&errors->energy, got.electrostatic - right.electrostatic,
           floor + 1e-6 * fabs(right.electrostatic));
    worsen(&errors->energy, got.van_der_waals - right.van_der_waals,
           floor + 2e-6 * fabs(right.van_der_waals));
    double size = fabs(right.virial[0][0]) + fabs(right.virial[1][1]) + fabs(right.virial[2][2]);
    for (int m = 0; m < 3; m++)
        for (int n = 0; n < 3; n++)
            worsen(&errors->virial, got.virial[m][n] - right.virial[m][n],
                   20 * floor + 2e-6 * size);
}

static void shake(struct sample *sample, double amplitude)
{
    for (int k = 0; k < 3 * sample->system.atom_count; k++)
        sample->positions[k] += amplitude * sample_random(sample);
}

/* Moves all molecules together, so that pairs change between patches but not in length. */
static void slide(struct sample *sample, double distance)
{
    for (int k = 0; k < 3 * sample->system.atom_count; k++)
        sample->positions[k] += distance;
}

/* The two halves head for each other, each by a little less than a pair list's buffer. */
static void collide(struct sample *sample)
{
    for (int atom = 0; atom < sample->system.atom_count; atom++)
        sample->positions[3 * atom] += atom / 3 < sample->system.atom_count / 6 ? 0.55 : -0.55;
}

/* Returns whether the atoms have changed patches. */
static bool advance(struct sample *sample, enum stage stage)
{
    if (stage == LIST_REUSED)
        shake(sample, 0.1);
    if (stage == SQUEEZED)
        sample->strain = -0.06;
    /* The first plane of molecules jumps by a whole site, which a list must not survive. */
    int plane = 3 * sample->recipe.molecules[1] * sample->recipe.molecules[2];
    for (int atom = 0; stage == ONE_PLANE_MOVED && atom < plane; atom++)
        sample->positions[3 * atom + 1] += 3.1;
    if (stage == MIGRATED) {
        slide(sample, -1.5);
        sample_migrate(sample);
    }
    if (stage == COLLIDED)
        collide(sample);
    sample_refresh(sample);
    return stage == MIGRATED;
}

static bool report(const char *recipe, const char *name, struct errors errors)
{
    bool passed = errors.force <= 1 && errors.energy <= 1 && errors.virial <= 1;
    printf("%-20s %-10s %8.3f %8.3f %8.3f  %s\n", recipe, name, errors.force, errors.energy,
           errors.virial, passed ? "ok" : "FAILED");
    return passed;
}

static double energy_now(struct sample *sample, struct driver *driver)
{
    sample_refresh(sample);
    struct nonbonded_sums sums = driver_step(driver, NONBONDED_ENERGY);
    return sums.electrostatic + sums.van_der_waals;
}

/* The slope of the energy against *value, by five points, since float coordinates need a long step.
 */
static double slope(struct sample *sample, struct driver *driver, double *value, double step)
{
    static const int places[] = {-2, -1, 1, 2}, weights[] = {1, -8, 8, -1};
    double before = *value, sum = 0;
    for (int k = 0; k < 4; k++) {
        *value = before + places[k] * step;
        sum += weights[k] * energy_now(sample, driver);
    }
    *value = before;
    return sum / (12 * step);
}

/* The reference's force on one atom and its virial's trace against the slopes of its energy. */
static struct errors check_reference(struct sample *sample, struct driver *reference)
{
    struct errors errors = {0};
    struct nonbonded_sums sums = driver_step(reference, NONBONDED_VIRIAL);
    double force = driver_forces(reference, 0)[0];
    double trace = sums.virial[0][0] + sums.virial[1][1] + sums.virial[2][2];
    double *x = &sample->positions[(size_t)3 * sample->patches[0].atoms[0]];
    worsen(&errors.force, force + slope(sample, reference, x, 5e-3), 0.01 + 1e-3 * fabs(force));
    /* Otherwise the energy jumps too much whenever a pair crosses the cutoff. */
    if (sample->settings.switching && sample->settings.pme_tolerance <= 1e-8)
        worsen(&errors.virial, trace + slope(sample, reference, &sample->strain, 2e-3),
               0.1 + 1e-3 * fabs(trace));
    return errors;
}

static bool check_recipe(const struct recipe *recipe, int count, const char *const *names,
                         uint64_t seed)
{
    static const unsigned every_wants[STAGES] = {
        [FRESH] = NONBONDED_ENERGY | NONBONDED_VIRIAL,
        [SQUEEZED] = NONBONDED_VIRIAL,
        [ONE_PLANE_MOVED] = NONBONDED_ENERGY,
        [MIGRATED] = NONBONDED_ENERGY | NONBONDED_VIRIAL,
    };
    struct sample *sample = sample_create(recipe, seed);
    struct driver *reference = driver_open(sample, "reference", 0), *drivers[MAX_KERNELS];
    struct errors verdicts[MAX_KERNELS] = {0};
    bool passed = report(recipe->name, "reference", check_reference(sample, reference));
    for (int k = 0; k < count; k++)
        drivers[k] = driver_open(sample, names[k], sample->patch_count / 2);

    for (int stage = FRESH; stage < STAGES; stage++) {
        bool migrated = advance(sample, stage);
        if (migrated)
            driver_assign(reference);
        struct nonbonded_sums right = driver_step(reference, every_wants[stage]);
        for (int k = 0; k < count; k++) {
            if (migrated)
                driver_assign(drivers[k]);
            compare_sums(sample, driver_step(drivers[k], every_wants[stage]), right, &verdicts[k]);
            compare_forces(sample, drivers[k], reference, stage, &verdicts[k]);
        }
    }
    for (int k = 0; k < count; k++) {
        passed &= report(recipe->name, names[k], verdicts[k]);
        driver_close(drivers[k]);
    }
    driver_close(reference);
    sample_destroy(sample);
    return passed;
}

enum outcome check_kernels(const struct request *request)
{
    int done = 0, passed = 0;
    for (size_t r = 0; r < sizeof recipes / sizeof *recipes; r++) {
        if (request->sample && strcmp(request->sample, recipes[r].name) != 0)
            continue;
        if (done++ == 0)
            printf("The worst error over its limit: the reference against finite differences, and "
                   "each\nkernel against the reference.\n%-20s %-10s %8s %8s %8s\n",
                   "sample", "kernel", "force", "energy", "virial");
        passed += check_recipe(&recipes[r], request->count, request->names, request->seed);
    }
    return done == 0 ? OUTCOME_NO_SUCH_SAMPLE : passed == done ? OUTCOME_PASSED : OUTCOME_FAILED;
}

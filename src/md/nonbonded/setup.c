/* Chooses the kernel and prepares the force field for it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/nonbonded/internal.h"
#include "md/nonbonded/tabulate.h"

/* In angstrom. Hydrogens cross it in about 12 fs. A wider buffer adds rows and a narrower one adds
 * searches; the sum is flat around this value. */
#define LIST_BUFFER 0.6f

/* In kcal/mol/angstrom: the error that one atom's force may have in a whole run. */
#define NEGLIGIBLE_FORCE 0.03

static const struct kernel *const kernels[] = {
#if defined(__x86_64__)
    &kernel_avx512,   &kernel_avx2,
#elif defined(__aarch64__)
    &kernel_neon,
#endif
    &kernel_portable, &kernel_reference, NULL,
};

static const struct kernel *usable_kernel(int index)
{
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++)
        if ((*kernel)->usable() && index-- == 0)
            return *kernel;
    return NULL;
}

const char *nonbonded_available_kernel(int index)
{
    const struct kernel *kernel = usable_kernel(index);
    return kernel ? kernel->name : NULL;
}

static const struct kernel *choose_kernel(const char *name, char *error, size_t error_size)
{
    char choices[128] = "auto";
    const struct kernel *kernel;
    for (int index = 0; (kernel = usable_kernel(index)); index++) {
        if (!*name || !strcmp(name, "auto") || !strcmp(name, kernel->name))
            return kernel;
        size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, ", %s", kernel->name);
    }
    snprintf(error, error_size, "this processor has no short-range kernel \"%s\". Choose from %s.",
             name, choices);
    return NULL;
}

static bool nearly_equal(double a, double b)
{
    return fabs(a - b) <= 1e-9 * fabs(b);
}

/* E = epsilon ((Rmin / r)^12 - 2 (Rmin / r)^6), so Rmin^6 = 2 a / b and epsilon = b^2 / (4 a).
 * Mixing these in the kernel is faster than looking pairs up. Pairs that the rule gets wrong, which
 * are those of NBFIX, are marked for the table. */
static struct atom_type *split_types(const struct system *system)
{
    int count = system->lj_type_count;
    struct atom_type *types = allocate(count, sizeof *types);
    double *radius = allocate(count, sizeof *radius);
    double *root = allocate(count, sizeof *root);
    for (int t = 0; t < count; t++) {
        struct lj_pair own = system->lj[(size_t)t * count + t];
        if (own.a > 0 && own.b > 0) {
            radius[t] = pow(2 * own.a / own.b, 1.0 / 6) / 2;
            root[t] = own.b / sqrt(4 * own.a);
        }
        types[t].radius = (float)(radius[t] / 2);
        types[t].depth = (float)(sqrt(12) * root[t]);
    }
    for (int s = 0; s < count; s++)
        for (int t = 0; t < count; t++) {
            struct lj_pair given = system->lj[(size_t)s * count + t];
            double sixth = pow(radius[s] + radius[t], 6), epsilon = root[s] * root[t];
            if (!nearly_equal(epsilon * sixth * sixth, given.a) ||
                !nearly_equal(2 * epsilon * sixth, given.b))
                types[s].irregular |= UINT64_C(1) << t % 64;
        }
    free(root);
    free(radius);
    return types;
}

/* Switching puts the peak of a force anywhere within the buffer. */
static bool needs_exact_lists(const struct system *system, const struct fixed_settings *settings)
{
    enum { SAMPLES = 4 };
    for (int k = 1; k <= SAMPLES; k++) {
        double r = settings->cutoff - LIST_BUFFER * k / SAMPLES;
        if (r <= 0 || reference_greatest_force(system, settings, r) > NEGLIGIBLE_FORCE)
            return true;
    }
    return false;
}

double nonbonded_negligible_shell(const struct system *system,
                                  const struct fixed_settings *settings)
{
    return needs_exact_lists(system, settings) ? 0 : LIST_BUFFER;
}

bool nonbonded_check(const struct fixed_settings *settings, char *error, size_t error_size)
{
    bool known = false;
    for (const struct kernel *const *kernel = kernels; *kernel; kernel++)
        known |= strcmp((*kernel)->name, settings->kernel) == 0;
    return (known || choose_kernel(settings->kernel, error, error_size)) &&
           tabulate_supports(settings, error, error_size);
}

struct nonbonded *nonbonded_create(const struct system *system,
                                   const struct fixed_settings *settings, char *error,
                                   size_t error_size)
{
    const struct kernel *kernel = choose_kernel(settings->kernel, error, error_size);
    if (!kernel || !tabulate_supports(settings, error, error_size))
        return NULL;
    struct nonbonded *nonbonded = allocate(1, sizeof *nonbonded);
    *nonbonded = (struct nonbonded){
        .kernel = kernel,
        .system = system,
        .settings = *settings,
        .potential = tabulate_potential(settings),
        .switch_range = tabulate_switch_range(settings),
        .charge_unit = tabulate_charge_unit(settings),
        .buffer = LIST_BUFFER,
        .exact_lists = needs_exact_lists(system, settings),
        .types = split_types(system),
        .lennard_jones = tabulate_lennard_jones(system),
    };
    return nonbonded;
}

void nonbonded_destroy(struct nonbonded *nonbonded)
{
    if (!nonbonded)
        return;
    free(nonbonded->lennard_jones);
    free(nonbonded->types);
    free(nonbonded);
}

const char *nonbonded_kernel_name(const struct nonbonded *nonbonded)
{
    return nonbonded->kernel->name;
}

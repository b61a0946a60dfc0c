/* The bonded terms, dealt out to patches and pretended ranks, against chains.c. */
#include "chains.h"
#include "check.h"

#include <string.h>

#define MOST_PATCHES 64
#define RANKS 3

static struct patch {
    int place[3], count;
    int32_t atoms[CHAIN_ATOMS + 1];
    struct vector origin;
    float positions[CHAIN_ATOMS + 1][3], forces[CHAIN_ATOMS + 1][3];
} patches[MOST_PATCHES];
static int grid[3], patch_count;

/* Wraps the atoms into patches, and rounds `positions` as the patches' floats do. */
static void fill_patches(const struct cell *cell, struct vector positions[])
{
    for (int number = 0; number < patch_count; number++) {
        struct patch *patch = &patches[number];
        patch->place[0] = number / grid[2] / grid[1];
        patch->place[1] = number / grid[2] % grid[1];
        patch->place[2] = number % grid[2];
        patch->origin = vector_add(cell->origin, scatter(10));
        patch->atoms[patch->count++] = -1;
    }
    for (int atom = 0; atom < CHAIN_ATOMS; atom++) {
        struct vector at = cell_nearest(cell, vector_subtract(positions[atom], cell->origin));
        at = vector_add(at, cell->origin);
        int number = 0;
        for (int axis = 0; axis < 3; axis++) {
            double way =
                vector_at(cell_fractions(cell, at), axis) / (cell->periodic[axis] ? 1 : 60);
            number =
                number * grid[axis] + (int)fmin(fmax((way + 0.5) * grid[axis], 0), grid[axis] - 1);
        }
        struct patch *patch = &patches[number];
        struct vector exact = vector_subtract(at, patch->origin);
        /* Volatile, so that the rounding really happens. */
        volatile float *stored = patch->positions[patch->count];
        for (int axis = 0; axis < 3; axis++)
            stored[axis] = (float)vector_at(exact, axis);
        struct vector rounded = {stored[0], stored[1], stored[2]};
        positions[atom] = vector_add(positions[atom], vector_subtract(rounded, exact));
        patch->atoms[patch->count++] = atom;
    }
}

/* Whether a patch is one of the rank's, or an upper neighbour of one. */
static bool is_seen(const struct cell *cell, int rank, const struct patch *patch)
{
    for (int home = rank; home < patch_count; home += RANKS) {
        bool near = true;
        for (int axis = 0; axis < 3; axis++) {
            int step = patch->place[axis] - patches[home].place[axis];
            near &= step == 0 || step == 1 || (cell->periodic[axis] && step == 1 - grid[axis]);
        }
        if (near)
            return true;
    }
    return false;
}

static int64_t compute_rank(struct bonded *bonded, const struct cell *cell, int rank,
                            struct bonded_sums *sums)
{
    struct bonded_patch seen[MOST_PATCHES];
    struct bonded_arrays arrays[MOST_PATCHES];
    int count = 0;
    for (int number = patch_count - 1; number >= 0; number--) {
        struct patch *patch = &patches[number];
        if (!is_seen(cell, rank, patch))
            continue;
        seen[count] = (struct bonded_patch){{patch->place[0], patch->place[1], patch->place[2]},
                                            number % RANKS == rank,
                                            patch->count,
                                            patch->atoms};
        arrays[count++] = (struct bonded_arrays){patch->origin, *patch->positions, *patch->forces};
    }
    int64_t terms = bonded_assign(bonded, grid, count, seen, true, false);
    for (int block = 0; block < count; block++) {
        /* A block gets only the patches that it says it needs. */
        struct bonded_arrays needed[MOST_PATCHES] = {0};
        const int *indices;
        for (int i = bonded_block_patches(bonded, block, &indices); i-- > 0;)
            needed[indices[i]] = arrays[indices[i]];
        bonded_compute(bonded, block, needed, sums);
    }
    return terms;
}

static void compare_forces(const struct vector expected[])
{
    for (struct patch *patch = patches; patch < patches + patch_count; patch++) {
        for (int slot = 1; slot < patch->count; slot++) {
            const float *force = patch->forces[slot];
            report("force",
                   vector_length(vector_subtract((struct vector){force[0], force[1], force[2]},
                                                 expected[patch->atoms[slot]])));
        }
        memset(patch->forces, 0, patch->count * sizeof *patch->forces);
    }
}

void check_bonded(void)
{
    static struct vector positions[CHAIN_ATOMS], forces[CHAIN_ATOMS];
    grid[0] = option("x", 1);
    grid[1] = option("y", 1);
    grid[2] = option("z", 1);
    patch_count = grid[0] * grid[1] * grid[2];
    /* So short that the 1-4 pairs fall inside, within and beyond the switching range. */
    struct fixed_settings settings = {.cutoff = 4.1,
                                      .switching = option("switching", 1),
                                      .switch_distance = option("switching", 1) ? 3.3 : 4.1,
                                      .force_switching = option("switching", 1) == 2,
                                      .scale_14 = 0.8,
                                      .dielectric = 1.5,
                                      .shifted_coulomb = option("shifted", 0)};
    struct cell cell = make_cell(44);
    struct system system;
    chains_build(&cell, &system, positions);
    fill_patches(&cell, positions);
    struct bonded_sums found = {0}, expected = {0};
    chains_evaluate(&system, &settings, positions, forces, &expected);

    struct bonded *bonded = bonded_create(&system, &settings);
    bonded_set_cell(bonded, &cell);
    for (int with_sums = 0; with_sums < 2; with_sums++) {
        int64_t terms = 0;
        for (int rank = 0; rank < RANKS; rank++)
            terms += compute_rank(bonded, &cell, rank, with_sums ? &found : NULL);
        report("miscounted", (double)(terms - bonded_term_total(&system, true)));
        compare_forces(forces);
    }
    bonded_destroy(bonded);

    report("bond", found.bond / expected.bond - 1);
    report("angle", found.angle / expected.angle - 1);
    report("dihedral", found.dihedral / expected.dihedral - 1);
    report("improper", found.improper / expected.improper - 1);
    report("cmap", found.cmap - expected.cmap);
    report("electrostatic", found.electrostatic - expected.electrostatic);
    report("van_der_waals", found.van_der_waals - expected.van_der_waals);
    report_tensors("virial", &found.virial, &expected.virial);
}

#include "sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "md/base/memory.h"

#define SPACING 3.1 /* angstrom */

/* More than 64, so that some types share a bit in the kernels' sets of types. */
enum { TYPES = 70, OXYGEN = 0, HYDROGEN = 1, WITHOUT_DEPTH = 5, SITES = 3, MAX_PARTNERS = 9 };

double sample_random(struct sample *sample)
{
    sample->random_state = sample->random_state * 6364136223846793005U + 1442695040888963407U;
    return (double)(sample->random_state >> 11) * 0x1p-52 - 1;
}

static bool chance(struct sample *sample, double probability)
{
    return sample_random(sample) + 1 < 2 * probability;
}

static struct lj_pair from_minimum(double depth, double distance)
{
    return (struct lj_pair){depth * pow(distance, 12), 2 * depth * pow(distance, 6)};
}

static void make_types(struct sample *sample)
{
    double depth[TYPES] = {0.1521, 0.046}, radius[TYPES] = {1.7682, 0.2245};
    for (int t = HYDROGEN + 1; t < TYPES; t++) {
        depth[t] = t == WITHOUT_DEPTH ? 0 : 0.1 + 0.05 * sample_random(sample);
        radius[t] = 1.4 + 0.4 * sample_random(sample);
    }
    struct lj_pair *lj = allocate((size_t)TYPES * TYPES, sizeof *lj);
    for (int s = 0; s < TYPES; s++)
        for (int t = 0; t < TYPES; t++)
            lj[s * TYPES + t] = from_minimum(sqrt(depth[s] * depth[t]), radius[s] + radius[t]);
    static const int fixed[][2] = {{2, 3}, {4, 66}, {WITHOUT_DEPTH, 7}, {OXYGEN, 8}};
    for (size_t k = 0; k < sizeof fixed / sizeof *fixed; k++)
        lj[fixed[k][0] * TYPES + fixed[k][1]] = lj[fixed[k][1] * TYPES + fixed[k][0]] =
            from_minimum(0.5, 3.3);
    sample->system.lj_type_count = TYPES;
    sample->system.lj = lj;
}

static void place_molecule(struct sample *sample, int first, const int site[3], bool solute)
{
    double *position = sample->positions + (size_t)3 * first;
    for (int axis = 0; axis < 3; axis++)
        position[axis] = SPACING * (site[axis] + 0.5) + 0.4 * sample_random(sample);
    for (int k = 1; k < SITES; k++) {
        double arm[3] = {sample_random(sample), sample_random(sample), sample_random(sample)};
        double length = sqrt(arm[0] * arm[0] + arm[1] * arm[1] + arm[2] * arm[2]);
        for (int axis = 0; axis < 3; axis++)
            position[3 * k + axis] = position[axis] + 0.9572 * arm[axis] / length;
    }
    for (int k = 0; k < SITES; k++) {
        sample->system.charge[first + k] = (k ? 0.417 : -0.834) * (solute ? 0.5 : 1);
        sample->system.lj_type[first + k] = k ? HYDROGEN : OXYGEN;
    }
    if (solute)
        sample->system.lj_type[first] = 2 + (int)((sample_random(sample) + 1) / 2 * (TYPES - 2));
}

static int by_number(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* A solute molecule's centre is also excluded from those of its solute neighbours along each edge,
 * whose numbers are near for one edge and far for another. */
static void list_exclusions(struct sample *sample, const int counts[3])
{
    struct system *system = &sample->system;
    int32_t *first = allocate(system->atom_count + 1, sizeof *first);
    int32_t *partners = allocate((size_t)system->atom_count * MAX_PARTNERS, sizeof *first);
    int strides[3] = {counts[1] * counts[2], counts[2], 1}, end = 0;
    for (int atom = 0; atom < system->atom_count; atom++) {
        for (int other = atom - atom % SITES; other < atom - atom % SITES + SITES; other++)
            if (other != atom)
                partners[end++] = other;
        for (int k = 0; k < 6 && system->lj_type[atom] > HYDROGEN; k++) {
            int axis = k / 2, step = k % 2 ? 1 : -1;
            int place = atom / SITES / strides[axis] % counts[axis] + step;
            int other = atom + step * strides[axis] * SITES;
            if (place >= 0 && place < counts[axis] && system->lj_type[other] > HYDROGEN)
                partners[end++] = other;
        }
        qsort(partners + first[atom], end - first[atom], sizeof *partners, by_number);
        first[atom + 1] = end;
    }
    system->excluded = (struct partner_list){first, partners};
}

static void make_atoms(struct sample *sample)
{
    const struct recipe *recipe = &sample->recipe;
    int counts[3] = {(int)ceil(recipe->molecules[0] * (1 - recipe->vacancy)), recipe->molecules[1],
                     recipe->molecules[2]};
    int molecules = counts[0] * counts[1] * counts[2], atoms = SITES * molecules;
    sample->system.atom_count = atoms;
    sample->system.charge = allocate(atoms, sizeof *sample->system.charge);
    sample->system.lj_type = allocate(atoms, sizeof *sample->system.lj_type);
    sample->positions = allocate(3 * (size_t)atoms, sizeof *sample->positions);
    for (int m = 0; m < molecules; m++) {
        int site[3] = {m / counts[2] / counts[1], m / counts[2] % counts[1], m % counts[2]};
        place_molecule(sample, SITES * m, site, chance(sample, recipe->solute));
    }
    list_exclusions(sample, counts);
    /* The first of them form a block, and as many again are scattered. */
    sample->system.flags = allocate(atoms, sizeof *sample->system.flags);
    for (int atom = 0; recipe->fixed > 0 && atom < atoms; atom++)
        if (atom < atoms * recipe->fixed / 2 || chance(sample, recipe->fixed / (2 - recipe->fixed)))
            sample->system.flags[atom] = ATOM_FIXED;
}

/* Solves erfc(beta cutoff) / cutoff = tolerance. */
static double ewald_beta(double cutoff, double tolerance)
{
    double low = 0, high = 10;
    for (int round = 0; round < 60; round++) {
        double middle = (low + high) / 2;
        *(erfc(middle * cutoff) / cutoff > tolerance ? &low : &high) = middle;
    }
    return low;
}

/* Lists each patch with itself and with half of its 26 neighbours, and their offsets. */
static void list_computes(struct sample *sample)
{
    const int *grid = sample->recipe.patches;
    int count = 0;
    for (int a = 0; a < sample->patch_count; a++) {
        int place[3] = {a / grid[2] / grid[1], a / grid[2] % grid[1], a % grid[2]};
        for (int axis = 0; axis < 3; axis++)
            sample->patches[a].origin[axis] =
                (place[axis] + 0.5) * sample->length[axis] / grid[axis];
        for (int neighbour = 13; neighbour < 27; neighbour++) {
            int step[3] = {neighbour / 9 - 1, neighbour / 3 % 3 - 1, neighbour % 3 - 1}, b = 0;
            bool inside = true;
            for (int axis = 0; axis < 3; axis++) {
                int other = place[axis] + step[axis];
                inside &= other >= 0 && other < grid[axis];
                b = b * grid[axis] + (other + grid[axis]) % grid[axis];
                sample->offsets[3 * count + axis] =
                    step[axis] * sample->length[axis] / grid[axis] * (1 + sample->strain);
            }
            if (inside || sample->recipe.periodic)
                sample->computes[count++] = (struct gpu_compute){a, neighbour == 13 ? -1 : b};
        }
    }
    sample->compute_count = count;
}

void sample_refresh(struct sample *sample)
{
    list_computes(sample);
    for (int p = 0; p < sample->patch_count; p++) {
        struct sample_patch *patch = &sample->patches[p];
        for (int k = 0; k < 3 * patch->count; k++) {
            double position = sample->positions[3 * patch->atoms[k / 3] + k % 3];
            patch->coordinates[k] =
                (float)((position - patch->origin[k % 3]) * (1 + sample->strain));
        }
    }
}

static struct sample_patch *home_of(const struct sample *sample, int atom)
{
    const double *centre = sample->positions + (size_t)3 * (atom - atom % SITES);
    int index = 0;
    for (int axis = 0; axis < 3; axis++) {
        int count = sample->recipe.patches[axis];
        index = index * count +
                (int)fmin(fmax(centre[axis] / sample->length[axis] * count, 0), count - 1);
    }
    return &sample->patches[index];
}

void sample_migrate(struct sample *sample)
{
    for (int p = 0; p < sample->patch_count; p++)
        sample->patches[p].count = 0;
    for (int atom = 0; atom < sample->system.atom_count; atom++)
        home_of(sample, atom)->count++;
    for (int p = 0; p < sample->patch_count; p++) {
        struct sample_patch *patch = &sample->patches[p];
        free(patch->atoms);
        free(patch->coordinates);
        patch->atoms = allocate(patch->count, sizeof *patch->atoms);
        patch->coordinates = allocate(3 * (size_t)patch->count, sizeof(float));
        patch->count = 0;
    }
    for (int atom = 0; atom < sample->system.atom_count; atom++) {
        struct sample_patch *patch = home_of(sample, atom);
        patch->atoms[patch->count++] = atom;
    }
    sample_refresh(sample);
    for (int p = 0; p < sample->patch_count; p++) {
        struct sample_patch *patch = &sample->patches[p];
        int32_t *order = allocate(patch->count, sizeof *order);
        nonbonded_sort(patch->count, patch->coordinates, order);
        for (int slot = 0; slot < patch->count; slot++)
            order[slot] = patch->atoms[order[slot]];
        free(patch->atoms);
        patch->atoms = order;
    }
    sample_refresh(sample);
}

struct sample *sample_create(const struct recipe *recipe, uint64_t seed)
{
    struct sample *sample = allocate(1, sizeof *sample);
    sample->recipe = *recipe;
    sample->random_state = seed;
    sample->settings = (struct fixed_settings){
        .cutoff = recipe->cutoff,
        .switching = recipe->switch_distance < recipe->cutoff,
        .switch_distance = recipe->switch_distance,
        .force_switching = recipe->force_switching,
        .dielectric = recipe->pme ? 1 : 2,
        .shifted_coulomb = !recipe->pme && recipe->switch_distance < recipe->cutoff,
        .pme = recipe->pme,
        .pme_tolerance = recipe->pme_tolerance,
        .ewald_beta = recipe->pme ? ewald_beta(recipe->cutoff, recipe->pme_tolerance) : 0,
    };
    for (int axis = 0; axis < 3; axis++)
        sample->length[axis] = SPACING * recipe->molecules[axis];
    make_types(sample);
    make_atoms(sample);
    size_t patches = (size_t)recipe->patches[0] * recipe->patches[1] * recipe->patches[2];
    sample->patch_count = (int)patches;
    sample->patches = allocate(patches, sizeof *sample->patches);
    sample->computes = allocate(14 * patches, sizeof *sample->computes);
    sample->offsets = allocate(14 * patches * 3, sizeof *sample->offsets);
    sample_migrate(sample);
    return sample;
}

void sample_destroy(struct sample *sample)
{
    for (int p = 0; p < sample->patch_count; p++) {
        free(sample->patches[p].atoms);
        free(sample->patches[p].coordinates);
    }
    free(sample->offsets);
    free(sample->computes);
    free(sample->patches);
    free(sample->positions);
    free(sample->system.excluded.atoms);
    free(sample->system.excluded.first);
    free(sample->system.flags);
    free(sample->system.lj);
    free(sample->system.lj_type);
    free(sample->system.charge);
    free(sample);
}

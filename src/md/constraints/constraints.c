#include "md/constraints/constraints.h"

#include "md/base/fatal.h"
#include "md/base/memory.h"
#include "md/constraints/groups.h"
#include "md/lanes/choice.h"

#include <stdlib.h>

struct place {
    int32_t atom, index;
};

struct constraint_set {
    const struct system *system;
    const struct constraint_kernels *kernels;
    double tolerance;
    int iterations;
    bool must_converge;

    struct waters waters;
    struct stars stars[STAR_MAX_ARMS];
    int general_count;
    struct general_group *general;

    int count;
    int32_t *atoms;
    bool sorted; /* `places` is filled only if some group is scattered */
    struct place *places;
    size_t general_capacity, atom_capacity, place_capacity;
};

/* A parent and its rigid hydrogens. */
struct members {
    int count;
    int32_t atoms[SYSTEM_MAX_GROUP], indices[SYSTEM_MAX_GROUP];
    double inverse_mass[SYSTEM_MAX_GROUP];
};

struct constraint_set *constraints_create(const struct system *system,
                                          const struct fixed_settings *settings)
{
    struct constraint_set *set = allocate(1, sizeof *set);
    set->system = system;
    set->kernels = LANES_CHOOSE(constraint_kernels);
    set->tolerance = settings->rigid_tolerance;
    set->iterations = settings->rigid_iterations;
    set->must_converge = settings->rigid_must_converge;
    for (int i = 0; i < STAR_MAX_ARMS; i++)
        set->stars[i].arms = i + 1;
    return set;
}

void constraints_destroy(struct constraint_set *set)
{
    if (!set)
        return;
    free(set->places);
    free(set->atoms);
    free(set->general);
    for (int i = 0; i < STAR_MAX_ARMS; i++)
        free(set->stars[i].batches);
    free(set->waters.batches);
    free(set);
}

static int compare_places(const void *a, const void *b)
{
    return ((const struct place *)a)->atom - ((const struct place *)b)->atom;
}

static int32_t find_index(struct constraint_set *set, int32_t atom, int guess)
{
    if (guess < set->count && set->atoms[guess] == atom)
        return guess;
    if (!set->sorted) {
        set->places = reserve(set->places, &set->place_capacity, set->count, sizeof *set->places);
        for (int i = 0; i < set->count; i++)
            set->places[i] = (struct place){set->atoms[i], i};
        qsort(set->places, set->count, sizeof *set->places, compare_places);
        set->sorted = true;
    }
    struct place key = {.atom = atom};
    const struct place *found = bsearch(&key, set->places, set->count, sizeof key, compare_places);
    if (!found)
        die("atom %d has been parted from its hydrogen group", atom + 1);
    return found->index;
}

/* SETTLE needs two like hydrogens, and takes one model: that of the set's first water. */
static bool add_water(struct constraint_set *set, const struct members *group)
{
    const double *mass = set->system->mass, *length = set->system->rigid_length;
    const int32_t *atoms = group->atoms;
    for (int i = 0; i < 3; i++)
        if (group->inverse_mass[i] == 0)
            return false;

    struct waters *waters = &set->waters;
    struct water_model *model = &waters->model;
    if (waters->count == 0)
        *model = (struct water_model){mass[atoms[0]], mass[atoms[1]], length[atoms[1]],
                                      length[atoms[0]]};
    if (mass[atoms[0]] != model->oxygen_mass || length[atoms[0]] != model->span)
        return false;
    for (int i = 1; i < 3; i++)
        if (mass[atoms[i]] != model->hydrogen_mass || length[atoms[i]] != model->bond)
            return false;

    int batch = waters->count / GROUP_LANES, lane = waters->count++ % GROUP_LANES;
    if (lane == 0)
        waters->batches =
            reserve(waters->batches, &waters->capacity, batch + 1, sizeof *waters->batches);
    for (int end = lane == 0 ? GROUP_LANES : lane + 1; lane < end; lane++)
        for (int i = 0; i < 3; i++)
            waters->batches[batch].atoms[i][lane] = group->indices[i];
    return true;
}

static void add_star(struct constraint_set *set, const struct members *group)
{
    struct stars *stars = &set->stars[group->count - 2];
    int number = stars->count / GROUP_LANES, lane = stars->count++ % GROUP_LANES;
    if (lane == 0)
        stars->batches =
            reserve(stars->batches, &stars->capacity, number + 1, sizeof *stars->batches);
    struct star_batch *batch = &stars->batches[number];
    for (int end = lane == 0 ? GROUP_LANES : lane + 1; lane < end; lane++)
        for (int i = 0; i < group->count; i++) {
            batch->atoms[i][lane] = group->indices[i];
            batch->inverse_mass[i][lane] = group->inverse_mass[i];
            if (i > 0)
                batch->length[i - 1][lane] = set->system->rigid_length[group->atoms[i]];
        }
}

static void add_link(struct general_group *general, const struct members *group, int a, int b,
                     double length)
{
    if (group->inverse_mass[a] + group->inverse_mass[b] > 0)
        general->links[general->count++] =
            (struct link){{group->indices[a], group->indices[b]},
                          {group->inverse_mass[a], group->inverse_mass[b]},
                          length};
}

static void add_group(struct constraint_set *set, const struct members *group)
{
    const double *length = set->system->rigid_length;
    bool triangle = group->count == 3 && length[group->atoms[0]] > 0;
    if (triangle && add_water(set, group))
        return;
    if (!triangle && group->count <= STAR_MAX_ARMS + 1 && group->inverse_mass[0] > 0) {
        add_star(set, group);
        return;
    }

    struct general_group general = {.parent = group->indices[0]};
    for (int i = 1; i < group->count; i++)
        add_link(&general, group, 0, i, length[group->atoms[i]]);
    if (triangle)
        add_link(&general, group, 1, 2, length[group->atoms[0]]);
    if (general.count > 0) {
        set->general =
            reserve(set->general, &set->general_capacity, set->general_count + 1, sizeof general);
        set->general[set->general_count++] = general;
    }
}

void constraints_assign(struct constraint_set *set, int count, const int32_t *atoms,
                        bool fixed_atoms)
{
    const struct system *system = set->system;
    if (!system->rigid_length)
        return;

    set->waters.count = set->general_count = 0;
    for (int i = 0; i < STAR_MAX_ARMS; i++)
        set->stars[i].count = 0;
    set->count = count;
    set->sorted = false;
    set->atoms = reserve(set->atoms, &set->atom_capacity, count, sizeof *atoms);
    for (int i = 0; i < count; i++)
        set->atoms[i] = atoms[i];

    for (int index = 0; index < count; index++) {
        if (atoms[index] < 0 || (system->flags[atoms[index]] & ATOM_HYDROGEN))
            continue;
        const int32_t *first = &system->group_first[system->group_of[atoms[index]]];
        struct members group;
        group.count = 0;
        for (int i = 0; i < first[1] - first[0]; i++) {
            int32_t atom = system->group_atoms[first[0] + i];
            if (i > 0 && system->rigid_length[atom] == 0)
                continue;
            bool fixed = fixed_atoms && (system->flags[atom] & ATOM_FIXED);
            group.atoms[group.count] = atom;
            group.indices[group.count] = find_index(set, atom, index + i);
            group.inverse_mass[group.count++] = fixed ? 0 : 1 / system->mass[atom];
        }
        if (group.count > 1)
            add_group(set, &group);
    }
}

int constraints_correct_positions(const struct constraint_set *set, const struct vector *reference,
                                  struct vector *positions, struct vector *velocities,
                                  double interval)
{
    struct correction correction = {.reference = reference,
                                    .positions = positions,
                                    .velocities = velocities,
                                    .rate = velocities ? 1 / interval : 0,
                                    .tolerance = set->tolerance,
                                    .iterations = set->iterations,
                                    .must_converge = set->must_converge};
    int failed = -1;
    if (set->waters.count > 0)
        failed = set->kernels->settle_positions(&set->waters, &correction);
    for (int i = 0; i < STAR_MAX_ARMS && failed < 0; i++)
        if (set->stars[i].count > 0)
            failed = set->kernels->shake(&set->stars[i], &correction);
    for (int i = 0; i < set->general_count && failed < 0; i++)
        failed = general_shake(&set->general[i], &correction);
    return failed < 0 ? CONSTRAINTS_HELD : set->atoms[failed];
}

void constraints_correct_velocities(const struct constraint_set *set,
                                    const struct vector *positions, struct vector *velocities)
{
    if (set->waters.count > 0)
        set->kernels->settle_velocities(&set->waters, positions, velocities);
    for (int i = 0; i < STAR_MAX_ARMS; i++)
        if (set->stars[i].count > 0)
            set->kernels->rattle(&set->stars[i], positions, velocities);
    for (int i = 0; i < set->general_count; i++)
        general_rattle(&set->general[i], positions, velocities);
}

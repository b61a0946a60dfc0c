#include "md_rules.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* For an array of structures that hold only doubles. */
#define CHECK_FINITE(array, count)                                                                 \
    rules_check_finite((const double *)(array), (count) * (sizeof *(array) / sizeof(double)))

void rules_abort(const char *file, int line, const char *rule)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, rule);
    abort();
}

void rules_check_finite(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        REQUIRE(isfinite(values[i]));
}

void rules_check_settings(const struct config *config)
{
    const struct fixed_settings *fixed = &config->settings.fixed;
    REQUIRE(fixed->switch_distance > 0 && fixed->switch_distance <= fixed->cutoff);
    REQUIRE(fixed->cutoff <= fixed->pairlist_distance && isfinite(fixed->cutoff * fixed->cutoff));
    REQUIRE(fixed->full_elect_period % fixed->nonbonded_period == 0);
    REQUIRE(fixed->steps_per_cycle % fixed->full_elect_period == 0);
    REQUIRE(!config->settings.run.restraints || config->settings.run.constraint_exponent % 2 == 0);
    if (!fixed->pme)
        return;
    REQUIRE(config->cell.periodic && fixed->ewald_beta > 0 && isfinite(fixed->ewald_beta));
    for (int axis = 0; axis < 3; axis++)
        REQUIRE(fixed->pme_grid[axis] >= fixed->pme_order && fixed->pme_grid[axis] <= 2048);
}

static void check_terms(const struct term_list *list, int type_count, int atom_count)
{
    REQUIRE(list->count == (list->first ? list->first[atom_count] : 0));
    for (int t = 0; t < list->count; t++) {
        const int32_t *record = list->records + t * (list->width + 1);
        for (int i = 0; i < list->width; i++)
            REQUIRE(record[i] >= 0 && record[i] < atom_count);
        REQUIRE(record[list->width] >= 0 && record[list->width] < type_count);
        REQUIRE(list->first[record[0]] <= t && t < list->first[record[0] + 1]);
    }
}

static void check_parameters(const struct system *system)
{
    CHECK_FINITE(system->lj, system->lj_type_count * system->lj_type_count);
    CHECK_FINITE(system->lj_14, system->lj_type_count * system->lj_type_count);
    CHECK_FINITE(system->bond_types, system->bond_type_count);
    CHECK_FINITE(system->angle_types, system->angle_type_count);
    rules_check_finite(system->cmap_values, system->cmap_value_count);
    for (int type = 0; type < system->torsion_type_count; type++)
        REQUIRE(system->torsion_types[type].count <= TORSION_MAX_TERMS);
    for (int type = 0; type < system->cmap_type_count; type++) {
        const struct cmap_type *grid = &system->cmap_types[type];
        REQUIRE(grid->first + grid->size * grid->size <= system->cmap_value_count);
    }
}

static bool is_excluded(const struct partner_list *excluded, int atom, int other)
{
    for (int p = excluded->first[atom]; p < excluded->first[atom + 1]; p++)
        if (excluded->atoms[p] == other)
            return true;
    return false;
}

static void check_exclusions(const struct system *system)
{
    const struct partner_list *excluded = &system->excluded;
    for (int atom = 0; atom < system->atom_count; atom++)
        for (int p = excluded->first[atom], last = -1; p < excluded->first[atom + 1]; p++) {
            int other = excluded->atoms[p];
            REQUIRE(other > last && other != atom && other < system->atom_count);
            REQUIRE(is_excluded(excluded, other, atom));
            last = other;
        }
    for (int t = 0; t < system->pairs_14.count; t++) {
        const int32_t *pair = system->pairs_14.records + 3 * t;
        REQUIRE(is_excluded(excluded, pair[0], pair[1]));
    }
}

static void check_group(const struct system *system, int group)
{
    const int32_t *atoms = system->group_atoms + system->group_first[group];
    int size = system->group_first[group + 1] - system->group_first[group];
    REQUIRE(size >= 1 && size <= system->largest_group);
    for (int i = 0; i < size; i++) {
        REQUIRE(system->group_of[atoms[i]] == group);
        REQUIRE(system->molecule_of[atoms[i]] == system->molecule_of[atoms[0]]);
        REQUIRE((i > 0) == !!(system->flags[atoms[i]] & ATOM_HYDROGEN));
    }
    if (!(system->flags[atoms[0]] & ATOM_WATER))
        return;
    REQUIRE(size == 3);
    if (!system->rigid_length)
        return;
    const double *length = system->rigid_length;
    REQUIRE(length[atoms[0]] < length[atoms[1]] + length[atoms[2]]);
    REQUIRE(length[atoms[0]] > fabs(length[atoms[1]] - length[atoms[2]]));
}

static bool is_follower(const struct system *system, int place)
{
    int group = system->group_of[system->group_atoms[place]];
    return place > system->group_first[group] ||
           system->flags[system->group_atoms[place]] & ATOM_FOLLOWER;
}

/* Each host is at its offset, and no migration group starts on the way there. */
static void check_lone_pairs(const struct system *system)
{
    for (int place = 0; place < system->atom_count; place++) {
        int atom = system->group_atoms[place];
        REQUIRE((system->mass[atom] == 0) == !!(system->flags[atom] & ATOM_LONE_PAIR));
        if (system->mass[atom] > 0)
            continue;
        const struct lone_pair *pair = &system->lone_pairs[system->lone_pair_of[atom]];
        REQUIRE(pair->atom == atom && is_follower(system, place));
        rules_check_finite(pair->local, 3);
        for (int i = 0; i < 3; i++) {
            int host = place + pair->offsets[i];
            REQUIRE(system->group_atoms[host] == pair->hosts[i] &&
                    system->mass[pair->hosts[i]] > 0);
            for (int n = 0; n < abs(pair->offsets[i]); n++)
                REQUIRE(is_follower(system, (host > place ? host : place) - n));
        }
    }
}

static void check_extra_terms(const struct system *system)
{
    for (int t = 0; t < system->extra_count; t++) {
        const struct extra_term *term = &system->extra_terms[t];
        REQUIRE(isfinite(term->k + term->lower + term->upper) && term->lower <= term->upper);
        for (int i = 0; i < term->width; i++) {
            int number = system->extra_atom_of[term->atoms[i]];
            REQUIRE(number >= 0 && number < system->extra_atom_count);
        }
    }
}

void rules_check_system(const struct system *system)
{
    int count = system->atom_count;
    REQUIRE(isfinite(system->total_mass) && isfinite(system->total_charge));
    for (int atom = 0; atom < count; atom++) {
        REQUIRE(system->mass[atom] >= 0 && system->lj_type[atom] < system->lj_type_count);
        REQUIRE(system->molecule_of[atom] <= atom);
        REQUIRE(!system->restraint_of || system->restraint_of[atom] < system->restraint_count);
        REQUIRE(!system->damping || system->damping[atom] >= 0);
    }
    if (system->rigid_length)
        rules_check_finite(system->rigid_length, count);
    check_parameters(system);
    check_exclusions(system);
    check_lone_pairs(system);
    check_extra_terms(system);
    CHECK_FINITE(system->pair_scales, system->pair_scale_count);
    rules_check_finite(system->steered_start, 3);
    CHECK_FINITE(system->constant_forces, system->constant_forces ? count : 0);

    check_terms(&system->pairs_14, system->pair_scales ? system->pair_scale_count : 1, count);
    check_terms(&system->bonds, system->bond_type_count, count);
    check_terms(&system->rigid_bonds, system->bond_type_count, count);
    check_terms(&system->angles, system->angle_type_count, count);
    check_terms(&system->rigid_angles, system->angle_type_count, count);
    check_terms(&system->dihedrals, system->torsion_type_count, count);
    check_terms(&system->impropers, system->torsion_type_count, count);
    check_terms(&system->cmaps, system->cmap_type_count, count);

    REQUIRE(system->largest_group <= SYSTEM_MAX_GROUP);
    REQUIRE(system->group_first[system->group_count] == count);
    for (int group = 0; group < system->group_count; group++)
        check_group(system, group);
}

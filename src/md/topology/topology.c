#include "md/topology/topology.h"

#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"

#include <stdlib.h>

/* In amu. Between the two lie Drude particles. */
#define HEAVIEST_LONE_PAIR 0.05
#define LIGHTEST_ATOM 0.9

void topology_init(struct topology *topology, const char *name)
{
    *topology = (struct topology){
        .name = name,
        .bonds.width = 2,
        .angles.width = 3,
        .dihedrals.width = 4,
        .impropers.width = 4,
        .cmaps.width = 8,
        .exclusions.width = 2,
        .pairs_14.width = 2,
    };
}

void topology_free(struct topology *topology)
{
    free(topology->atoms);
    struct tuples *lists[] = {&topology->bonds,     &topology->angles, &topology->dihedrals,
                              &topology->impropers, &topology->cmaps,  &topology->exclusions,
                              &topology->pairs_14};
    for (size_t i = 0; i < sizeof lists / sizeof(struct tuples *); i++) {
        free(lists[i]->atoms);
        free(lists[i]->entries);
    }
    free(topology->lone_pairs);
    free(topology->labels);
    free(topology->names);
}

bool topology_check_mass(int atom, double *mass)
{
    if (*mass >= 0 && *mass <= HEAVIEST_LONE_PAIR)
        *mass = 0;
    return *mass == 0 || *mass >= LIGHTEST_ATOM ||
           fail("atom %d has a mass of %g. That of a lone pair is 0, and Drude particles are not "
                "supported.",
                atom + 1, *mass);
}

int topology_entry(const struct topology *topology, const struct tuples *list, int term,
                   const struct table *known)
{
    if (list->entries)
        return list->entries[term];
    int32_t types[8] = {0};
    for (int i = 0; i < list->width; i++)
        types[i] = topology->atoms[list->atoms[list->width * term + i]].type;
    union key key = force_field_key(types, list->width);
    return table_find(known, &key);
}

static const struct lj_atom *find_lj(const struct force_field *field, int32_t type)
{
    return table_value(&field->lj, table_find(&field->lj, &(union key){.types = {type}}));
}

/* As in NAMD, the types that share a wildcard's entry share their NBFIXes, and the earliest counts.
 */
static struct table match_fixes(const struct force_field *field)
{
    struct table fixes = {.value_size = sizeof(struct lj_fix)};
    for (int i = 0; i < field->lj_fixes.count; i++) {
        const int32_t *named = field->lj_fixes.keys[i].types;
        int32_t pair[2] = {force_field_match_lj(field, named[0]),
                           force_field_match_lj(field, named[1])};
        union key key = force_field_key(pair, 2);
        if (pair[0] >= 0 && pair[1] >= 0 && table_find(&fixes, &key) < 0) {
            int entry = table_add(&fixes, &key);
            *(struct lj_fix *)table_value(&fixes, entry) =
                *(struct lj_fix *)table_value(&field->lj_fixes, i);
        }
    }
    return fixes;
}

static double combine_radii(const struct force_field *field, double p, double q)
{
    return field->geometric_sigma ? 2 * sqrt(fabs(p * q)) : p + q;
}

/* Lorentz and Berthelot's rule or the geometric one, unless an NBFIX names the pair. */
static struct lj_fix combine(const struct force_field *field, const struct table *fixes,
                             int32_t first, int32_t second)
{
    union key key = force_field_key((int32_t[]){first, second}, 2);
    int entry = table_find(fixes, &key);
    if (entry >= 0)
        return *(struct lj_fix *)table_value(fixes, entry);
    const struct lj_atom *p = find_lj(field, first), *q = find_lj(field, second);
    return (struct lj_fix){
        .plain =
            lj_from_well(sqrt(p->depth * q->depth), combine_radii(field, p->radius, q->radius)),
        .one_four = lj_from_well(sqrt(p->depth_14 * q->depth_14),
                                 combine_radii(field, p->radius_14, q->radius_14)),
    };
}

/* Types with the same parameters become one, unless an NBFIX that is in use tells them apart.
 * `merged` is a table of one int32_t type for each that remains. */
static void merge_types(const struct force_field *field, const struct table *fixes,
                        const bool *used, struct table *merged, int *merged_type)
{
    bool *has_fix = allocate(field->names.count, sizeof(bool));
    for (int i = 0; i < fixes->count; i++) {
        const int32_t *pair = fixes->keys[i].types;
        if (used[pair[0]] && used[pair[1]])
            has_fix[pair[0]] = has_fix[pair[1]] = true;
    }
    for (int type = 0; type < field->names.count; type++) {
        if (!used[type])
            continue;
        const struct lj_atom *lj = find_lj(field, type);
        union key key = {.numbers = {lj->depth, lj->radius, lj->depth_14, lj->radius_14}};
        if (has_fix[type])
            key = (union key){.numbers = {-1, type}}; /* no depth is negative */
        merged_type[type] = table_add(merged, &key);
        *(int32_t *)table_value(merged, merged_type[type]) = type;
    }
    free(has_fix);
}

static void fill_pair_tables(const struct force_field *field, const struct table *fixes,
                             const struct table *merged, struct system *system)
{
    int count = system->lj_type_count = merged->count;
    system->lj = allocate(count * count, sizeof *system->lj);
    system->lj_14 = allocate(count * count, sizeof *system->lj_14);
    for (int s = 0; s < count; s++)
        for (int t = 0; t < count; t++) {
            struct lj_fix pair = combine(field, fixes, *(int32_t *)table_value(merged, s),
                                         *(int32_t *)table_value(merged, t));
            system->lj[s * count + t] = pair.plain;
            system->lj_14[s * count + t] = pair.one_four;
        }
}

/* Gives each atom the type whose entry serves it, and sets `used` for those types. */
static bool match_atoms(const struct topology *topology, const struct force_field *field,
                        bool *used, int32_t *types)
{
    int32_t *matches = allocate(field->names.count, sizeof *matches); /* plus 1, once looked up */
    bool good = true;
    for (int atom = 0; atom < topology->atom_count; atom++) {
        int32_t type = topology->atoms[atom].type;
        if (matches[type] == 0) {
            const char *name = force_field_type_name(field, type);
            int match = force_field_match_lj(field, type);
            if (match < 0) {
                good =
                    fail("%s: no nonbonded parameters for type %s (atom %d). Add the file that has "
                         "them to `parameters`.",
                         topology->name, name, atom + 1);
                break;
            }
            if (match != type)
                say_warning("%s: type %s takes the nonbonded parameters of %s.", topology->name,
                            name, force_field_type_name(field, match));
            used[match] = true;
            matches[type] = match + 1;
        }
        types[atom] = matches[type] - 1;
    }
    free(matches);
    return good;
}

bool resolve_lennard_jones(const struct topology *topology, const struct force_field *field,
                           struct system *system)
{
    bool *used = allocate(field->names.count, sizeof(bool));
    int32_t *types = allocate(topology->atom_count, sizeof *types);
    int *merged_type = allocate(field->names.count, sizeof(int));
    struct table fixes = match_fixes(field), merged = {.value_size = sizeof(int32_t)};
    bool good = match_atoms(topology, field, used, types);
    if (good)
        merge_types(field, &fixes, used, &merged, merged_type);
    if (merged.count > MAX_LJ_TYPES)
        good = fail("%s: there are %d distinct Lennard-Jones types, and the limit is %d.",
                    topology->name, merged.count, MAX_LJ_TYPES);
    if (good) {
        fill_pair_tables(field, &fixes, &merged, system);
        system->lj_type = allocate(topology->atom_count, sizeof *system->lj_type);
        for (int atom = 0; atom < topology->atom_count; atom++)
            system->lj_type[atom] = merged_type[types[atom]];
    }
    table_free(&merged);
    table_free(&fixes);
    free(merged_type);
    free(types);
    free(used);
    return good;
}

void topology_take_atoms(const struct topology *topology, struct system *system)
{
    int count = system->atom_count = topology->atom_count;
    system->mass = allocate(count, sizeof *system->mass);
    system->charge = allocate(count, sizeof *system->charge);
    system->flags = allocate(count, sizeof *system->flags);
    for (int atom = 0; atom < count; atom++) {
        system->total_mass += system->mass[atom] = topology->atoms[atom].mass;
        system->total_charge += system->charge[atom] = topology->atoms[atom].charge;
    }
}

bool topology_resolve(const struct topology *topology, const struct force_field *field,
                      const struct fixed_settings *settings, struct system *system)
{
    topology_take_atoms(topology, system);
    enum exclude_rule rule = topology->lists_exclusions ? EXCLUDE_NONE : settings->exclude;
    return resolve_lone_pairs(topology, field, settings->water_model, system) &&
           resolve_graph(topology, field, rule, system) &&
           resolve_lennard_jones(topology, field, system) &&
           resolve_terms(topology, field, settings->rigid, system) &&
           resolve_migration_groups(topology->name, system);
}

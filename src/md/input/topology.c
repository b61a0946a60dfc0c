#include "topology.h"

#include "md/base/failure.h"
#include "md/base/memory.h"

#include <stdlib.h>

/* So that the tables of pairs stay in a processor's cache, or at least in its memory. */
#define MAX_LJ_TYPES 2048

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
    };
}

void topology_free(struct topology *topology)
{
    free(topology->atoms);
    free(topology->bonds.atoms);
    free(topology->angles.atoms);
    free(topology->dihedrals.atoms);
    free(topology->impropers.atoms);
    free(topology->cmaps.atoms);
    free(topology->exclusions.atoms);
}

static const struct lj_atom *find_lj(const struct force_field *field, int32_t type)
{
    int entry = table_find(&field->lj, &(union key){.types = {type}});
    return entry < 0 ? NULL : table_value(&field->lj, entry);
}

/* Lorentz and Berthelot's rule, unless an NBFIX names the pair. */
static struct lj_fix combine(const struct force_field *field, int32_t first, int32_t second)
{
    union key key = force_field_key((int32_t[]){first, second}, 2);
    int entry = table_find(&field->lj_fixes, &key);
    if (entry >= 0)
        return *(struct lj_fix *)table_value(&field->lj_fixes, entry);
    const struct lj_atom *p = find_lj(field, first), *q = find_lj(field, second);
    return (struct lj_fix){
        .plain = lj_from_well(sqrt(p->depth * q->depth), p->radius + q->radius),
        .one_four = lj_from_well(sqrt(p->depth_14 * q->depth_14), p->radius_14 + q->radius_14),
    };
}

/* Types with the same parameters become one, unless an NBFIX that is in use tells them apart.
 * `merged` is a table of one int32_t type for each that remains. */
static void merge_types(const struct force_field *field, const bool *used, struct table *merged,
                        int *merged_type)
{
    bool *has_fix = allocate(field->names.count, sizeof(bool));
    for (int i = 0; i < field->lj_fixes.count; i++) {
        const int32_t *pair = field->lj_fixes.keys[i].types;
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

static void fill_pair_tables(const struct force_field *field, const struct table *merged,
                             struct system *system)
{
    int count = system->lj_type_count = merged->count;
    system->lj = allocate(count * count, sizeof *system->lj);
    system->lj_14 = allocate(count * count, sizeof *system->lj_14);
    for (int s = 0; s < count; s++)
        for (int t = 0; t < count; t++) {
            struct lj_fix pair = combine(field, *(int32_t *)table_value(merged, s),
                                         *(int32_t *)table_value(merged, t));
            system->lj[s * count + t] = pair.plain;
            system->lj_14[s * count + t] = pair.one_four;
        }
}

bool resolve_lennard_jones(const struct topology *topology, const struct force_field *field,
                           struct system *system)
{
    bool *used = allocate(field->names.count, sizeof(bool));
    for (int atom = 0; atom < topology->atom_count; atom++) {
        int32_t type = topology->atoms[atom].type;
        if (!used[type] && !find_lj(field, type)) {
            free(used);
            return fail("%s: no nonbonded parameters for type %s (atom %d). Add the file that has "
                        "them to `parameters`.",
                        topology->name, force_field_type_name(field, type), atom + 1);
        }
        used[type] = true;
    }

    struct table merged = {.value_size = sizeof(int32_t)};
    int *merged_type = allocate(field->names.count, sizeof(int));
    merge_types(field, used, &merged, merged_type);
    bool good = merged.count <= MAX_LJ_TYPES ||
                fail("%s: there are %d distinct Lennard-Jones types, and the limit is %d.",
                     topology->name, merged.count, MAX_LJ_TYPES);
    if (good) {
        fill_pair_tables(field, &merged, system);
        system->lj_type = allocate(topology->atom_count, sizeof *system->lj_type);
        for (int atom = 0; atom < topology->atom_count; atom++)
            system->lj_type[atom] = merged_type[topology->atoms[atom].type];
    }
    free(merged_type);
    table_free(&merged);
    free(used);
    return good;
}

bool topology_resolve(const struct topology *topology, const struct force_field *field,
                      const struct fixed_settings *settings, struct system *system)
{
    int count = system->atom_count = topology->atom_count;
    system->mass = allocate(count, sizeof *system->mass);
    system->charge = allocate(count, sizeof *system->charge);
    system->flags = allocate(count, sizeof *system->flags);
    for (int atom = 0; atom < count; atom++) {
        system->total_mass += system->mass[atom] = topology->atoms[atom].mass;
        system->total_charge += system->charge[atom] = topology->atoms[atom].charge;
    }
    return resolve_graph(topology, field, settings->exclude, system) &&
           resolve_lennard_jones(topology, field, system) &&
           resolve_terms(topology, field, settings->rigid, system);
}

/* Gives each bonded term its parameters. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/topology/term_list.h"
#include "md/topology/topology.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct resolver {
    const struct topology *topology;
    const struct force_field *field;
    enum rigid_rule rigid;
    struct system *system;
    struct table torsions; /* the struct torsion_type of all dihedrals and impropers */

    /* The sets of types that have no parameters, and what is said of the first and of the others.
     */
    struct table missing;
    char first_missing[400], more_missing[400];
    int unnamed_missing;
};

static union key key_of(const struct resolver *resolver, const int32_t *atoms, int width)
{
    int32_t types[8] = {0};
    for (int i = 0; i < width; i++)
        types[i] = resolver->topology->atoms[atoms[i]].type;
    return force_field_key(types, width);
}

/* The search goes on, so that one message tells of all. */
static void note_missing(struct resolver *resolver, const char *what, const int32_t *atoms,
                         int width)
{
    union key key = key_of(resolver, atoms, width);
    if (width < 8)
        key.types[7] = -what[0];
    int earlier = resolver->missing.count;
    if (table_add(&resolver->missing, &key) < earlier)
        return;
    char types[8 * 33] = "", numbers[8 * 12] = "";
    for (int i = 0; i < width; i++) {
        sprintf(types + strlen(types), " %s",
                force_field_type_name(resolver->field, resolver->topology->atoms[atoms[i]].type));
        sprintf(numbers + strlen(numbers), " %d", atoms[i] + 1);
    }
    size_t used = strlen(resolver->more_missing), room = sizeof resolver->more_missing - used;
    if (earlier == 0)
        snprintf(resolver->first_missing, sizeof resolver->first_missing,
                 "no %s parameters for types%s (atoms%s)", what, types, numbers);
    else if (strlen(what) + strlen(types) + 2 < room)
        snprintf(resolver->more_missing + used, room, "%s%s%s", used ? ", " : "", what, types);
    else
        resolver->unnamed_missing++;
}

static bool check_missing(const struct resolver *resolver)
{
    if (resolver->missing.count == 0)
        return true;
    fail("%s: %s. Add the file that has them to `parameters`.", resolver->topology->name,
         resolver->first_missing);
    if (resolver->more_missing[0])
        fail("%s These are missing too: %s.", failure, resolver->more_missing);
    return resolver->unnamed_missing
               ? fail("%s So are %d more.", failure, resolver->unnamed_missing)
               : false;
}

/* The number in `used` of a term's parameters, which are copied there on first use, or -1. */
static int use(const struct table *known, struct table *used, int entry)
{
    if (entry < 0)
        return -1;
    int before = used->count, type = table_add(used, &known->keys[entry]);
    if (type == before)
        memcpy(table_value(used, type), table_value(known, entry), known->value_size);
    return type;
}

static bool has_lone_pair(const struct system *system, const int32_t *atoms, int width)
{
    for (int i = 0; i < width; i++)
        if (system->flags[atoms[i]] & ATOM_LONE_PAIR)
            return true;
    return false;
}

/* Frees the table but for its values. */
static void *take_values(struct table *table, int *count)
{
    void *values = table->values;
    *count = table->count;
    table->values = NULL;
    table_free(table);
    return values;
}

static bool is_rigid_water(const struct resolver *resolver, const int32_t *atoms, int width)
{
    const struct system *system = resolver->system;
    for (int i = 1; i < width; i++)
        if (system->group_of[atoms[i]] != system->group_of[atoms[0]])
            return false;
    return resolver->rigid != RIGID_NONE && system->flags[atoms[0]] & ATOM_WATER;
}

/* Records the length of a bond that is rigid. An angle with a force constant overrides that of a
 * water's H-H bond. */
static bool hold_bond(const struct resolver *resolver, const int32_t *atoms, double length)
{
    struct system *system = resolver->system;
    int group = system->group_of[atoms[0]];
    int parent = system->group_atoms[system->group_first[group]];
    bool to_parent =
        group == system->group_of[atoms[1]] && (atoms[0] == parent || atoms[1] == parent);
    if (!is_rigid_water(resolver, atoms, 2) && !(resolver->rigid == RIGID_ALL && to_parent))
        return false;
    system->rigid_length[to_parent ? atoms[0] + atoms[1] - parent : parent] = length;
    return true;
}

static void resolve_bonds(struct resolver *resolver)
{
    struct system *system = resolver->system;
    const struct tuples *bonds = &resolver->topology->bonds;
    struct table used = {.value_size = sizeof(struct bond_type)};
    struct term_buffer flexible = {.width = 2}, held = {.width = 2};
    for (int t = 0; t < bonds->count; t++) {
        const int32_t *atoms = bonds->atoms + 2 * t;
        if (has_lone_pair(system, atoms, 2))
            continue;
        const struct table *known = &resolver->field->bonds;
        int type = use(known, &used, topology_entry(resolver->topology, bonds, t, known));
        if (type < 0) {
            note_missing(resolver, "bond", atoms, 2);
            continue;
        }
        const struct bond_type *bond = table_value(&used, type);
        bool rigid = hold_bond(resolver, atoms, bond->length);
        if (bond->k != 0)
            term_buffer_add(rigid ? &held : &flexible, atoms, type);
    }
    system->bonds = term_buffer_finish(&flexible, system->atom_count);
    system->rigid_bonds = term_buffer_finish(&held, system->atom_count);
    system->bond_types = take_values(&used, &system->bond_type_count);
}

static void resolve_angles(struct resolver *resolver)
{
    struct system *system = resolver->system;
    const struct tuples *angles = &resolver->topology->angles;
    struct table used = {.value_size = sizeof(struct angle_type)};
    struct term_buffer flexible = {.width = 3}, held = {.width = 3};
    for (int t = 0; t < angles->count; t++) {
        const int32_t *atoms = angles->atoms + 3 * t;
        const struct table *known = &resolver->field->angles;
        int type = use(known, &used, topology_entry(resolver->topology, angles, t, known));
        if (type < 0 && has_lone_pair(system, atoms, 3))
            continue;
        if (type < 0) {
            note_missing(resolver, "angle", atoms, 3);
            continue;
        }
        const struct angle_type *angle = table_value(&used, type);
        bool rigid = is_rigid_water(resolver, atoms, 3);
        bool acts = angle->k != 0 || angle->urey_k != 0;
        if (rigid && !(system->flags[atoms[1]] & ATOM_HYDROGEN) &&
            (acts || system->rigid_length[atoms[1]] == 0)) {
            /* c^2 = a^2 + b^2 - 2 a b cos(angle) */
            double a = system->rigid_length[atoms[0]], b = system->rigid_length[atoms[2]];
            system->rigid_length[atoms[1]] = sqrt(a * a + b * b - 2 * a * b * cos(angle->angle));
        }
        if (acts)
            term_buffer_add(rigid ? &held : &flexible, atoms, type);
    }
    system->angles = term_buffer_finish(&flexible, system->atom_count);
    system->rigid_angles = term_buffer_finish(&held, system->atom_count);
    system->angle_types = take_values(&used, &system->angle_type_count);
}

/* How often term `t` stands in a row, from there on. Only such repeats are one term to NAMD. */
static int count_repeats(const struct tuples *listed, int t)
{
    const int32_t *atoms = listed->atoms + (size_t)listed->width * t;
    int repeats = 1;
    while (!listed->entries && t + repeats < listed->count &&
           memcmp(atoms, atoms + (size_t)listed->width * repeats, listed->width * sizeof *atoms) ==
               0)
        repeats++;
    return repeats;
}

/* The type for the first `terms` terms of an entry, less those without force. */
static int use_torsion(struct resolver *resolver, const struct table *known, int entry, int terms)
{
    union key key = {.types = {known == &resolver->field->impropers, entry}};
    int before = resolver->torsions.count, type = table_add(&resolver->torsions, &key);
    const struct torsion_type *whole = table_value(known, entry);
    struct torsion_type *part = table_value(&resolver->torsions, type);
    for (int i = 0; type == before && i < terms; i++)
        if (whole->terms[i].k != 0)
            part->terms[part->count++] = whole->terms[i];
    return type;
}

/* Finds each torsion's entry, and how many of each entry's terms count. With X-PLOR parameters that
 * is the most repeats that any torsion of the entry has. */
static bool match_torsions(struct resolver *resolver, const struct tuples *listed,
                           const struct table *known, const char *what, int *entries, int *terms)
{
    for (int t = 0, repeats; t < listed->count; t += repeats) {
        const int32_t *atoms = listed->atoms + 4 * t;
        repeats = count_repeats(listed, t);
        int entry = entries[t] =
            listed->entries ? listed->entries[t]
                            : force_field_match_torsion(known, key_of(resolver, atoms, 4).types);
        if (entry < 0) {
            note_missing(resolver, what, atoms, 4);
            continue;
        }
        int given = ((const struct torsion_type *)table_value(known, entry))->count;
        int wanted = resolver->field->terms_by_repeats ? repeats : given;
        if (wanted > given)
            return fail("%s: the %s of atoms %d %d %d %d is listed %d times, but its X-PLOR "
                        "parameters have terms for only %d.",
                        resolver->topology->name, what, atoms[0] + 1, atoms[1] + 1, atoms[2] + 1,
                        atoms[3] + 1, wanted, given);
        terms[entry] = wanted > terms[entry] ? wanted : terms[entry];
    }
    return true;
}

static bool resolve_torsions(struct resolver *resolver, const struct tuples *listed,
                             const struct table *known, const char *what, struct term_list *list)
{
    int *entries = allocate(listed->count, sizeof *entries);
    int *terms = allocate(known->count, sizeof *terms);
    bool good = match_torsions(resolver, listed, known, what, entries, terms);
    struct term_buffer buffer = {.width = 4};
    for (int t = 0; good && !resolver->missing.count && t < listed->count;
         t += count_repeats(listed, t)) {
        int type = use_torsion(resolver, known, entries[t], terms[entries[t]]);
        if (((struct torsion_type *)table_value(&resolver->torsions, type))->count > 0)
            term_buffer_add(&buffer, listed->atoms + 4 * t, type);
    }
    *list = term_buffer_finish(&buffer, resolver->system->atom_count);
    free(terms);
    free(entries);
    return good;
}

static void gather_grids(const struct table *used, struct system *system)
{
    system->cmap_type_count = used->count;
    system->cmap_types = allocate(used->count, sizeof *system->cmap_types);
    size_t capacity = 0;
    for (int type = 0; type < used->count; type++) {
        const struct cmap_grid *grid = table_value(used, type);
        int first = system->cmap_value_count, count = grid->size * grid->size;
        system->cmap_types[type] = (struct cmap_type){grid->size, first};
        system->cmap_value_count += count;
        system->cmap_values =
            reserve(system->cmap_values, &capacity, first + count, sizeof(double));
        memcpy(system->cmap_values + first, grid->values, count * sizeof(double));
    }
}

static void resolve_cmaps(struct resolver *resolver)
{
    const struct tuples *cmaps = &resolver->topology->cmaps;
    const struct table *known = &resolver->field->cmaps;
    struct table used = {.value_size = sizeof(struct cmap_grid)};
    struct term_buffer buffer = {.width = 8};
    for (int t = 0; t < cmaps->count; t += count_repeats(cmaps, t)) {
        const int32_t *atoms = cmaps->atoms + 8 * t;
        int entry = cmaps->entries
                        ? cmaps->entries[t]
                        : force_field_match_cmap(known, key_of(resolver, atoms, 8).types);
        if (entry < 0)
            note_missing(resolver, "CMAP", atoms, 8);
        else
            term_buffer_add(&buffer, atoms, use(known, &used, entry));
    }
    resolver->system->cmaps = term_buffer_finish(&buffer, resolver->system->atom_count);
    gather_grids(&used, resolver->system);
    table_free(&used);
}

static bool check_rigid_lengths(const struct resolver *resolver)
{
    const struct system *system = resolver->system;
    for (int atom = 0; system->rigid_length && atom < system->atom_count; atom++) {
        bool held = system->flags[atom] & ATOM_WATER ||
                    (resolver->rigid == RIGID_ALL && system->flags[atom] & ATOM_HYDROGEN);
        if (!held || system->rigid_length[atom] > 0)
            continue;
        if (system->flags[atom] & ATOM_HYDROGEN)
            return fail("%s: the rigid bond of atom %d has no positive length in the parameters.",
                        resolver->topology->name, atom + 1);
        return fail("%s: the water of atom %d cannot be made rigid, as it has neither an H-O-H "
                    "angle nor an H-H bond.",
                    resolver->topology->name, atom + 1);
    }
    return true;
}

/* A straight water has no plane for SETTLE to work in. */
static bool check_water_shapes(const struct resolver *resolver)
{
    const struct system *system = resolver->system;
    for (int group = 0; system->rigid_length && group < system->group_count; group++) {
        const int32_t *atoms = system->group_atoms + system->group_first[group];
        if (!(system->flags[atoms[0]] & ATOM_WATER))
            continue;
        double across = system->rigid_length[atoms[0]];
        double a = system->rigid_length[atoms[1]], b = system->rigid_length[atoms[2]];
        if (across >= (a + b) * (1 - 1e-9) || across <= fabs(a - b))
            return fail(
                "%s: the water of atom %d cannot be made rigid, as O-H bonds of %g and %g A "
                "and an H-H distance of %g A make no triangle. Check its parameters.",
                resolver->topology->name, atoms[0] + 1, a, b, across);
    }
    return true;
}

bool resolve_terms(const struct topology *topology, const struct force_field *field,
                   enum rigid_rule rigid, struct system *system)
{
    struct resolver resolver = {topology, field, rigid, system,
                                .torsions.value_size = sizeof(struct torsion_type)};
    if (rigid != RIGID_NONE)
        system->rigid_length = allocate(system->atom_count, sizeof(double));
    resolve_bonds(&resolver);
    resolve_angles(&resolver);
    bool good = resolve_torsions(&resolver, &topology->dihedrals, &field->dihedrals, "dihedral",
                                 &system->dihedrals) &&
                resolve_torsions(&resolver, &topology->impropers, &field->impropers, "improper",
                                 &system->impropers);
    resolve_cmaps(&resolver);
    good = check_missing(&resolver) && good && check_rigid_lengths(&resolver) &&
           check_water_shapes(&resolver);
    table_free(&resolver.missing);
    system->torsion_types = take_values(&resolver.torsions, &system->torsion_type_count);
    return good;
}

/* The hosts of the massless atoms, and the migration groups that keep them together. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/topology/topology.h"

#include <stdlib.h>
#include <string.h>

static bool add_lone_pair(const char *name, const struct lone_pair *pair, struct system *system)
{
    int32_t atom = pair->atom;
    if (system->mass[atom] != 0)
        return fail("%s: atom %d is listed as a lone pair, but has a mass of %g.", name, atom + 1,
                    system->mass[atom]);
    if (system->lone_pair_of[atom] >= 0)
        return fail("%s: the lone pair that is atom %d is listed twice.", name, atom + 1);
    for (int i = 0; i < 3; i++)
        if (system->mass[pair->hosts[i]] == 0)
            return fail("%s: atom %d has no mass, so it cannot be a host of lone pair %d.", name,
                        pair->hosts[i] + 1, atom + 1);
    system->flags[atom] |= ATOM_LONE_PAIR;
    system->lone_pairs[system->lone_pair_of[atom] = system->lone_pair_count++] = *pair;
    return true;
}

/* An atom's partners that have mass. */
struct partners {
    int32_t count, atoms[2];
};

/* TIP4P's site is bonded to the oxygen, and lies on the bisector at that bond's length. */
static bool add_water_sites(const struct topology *topology, const struct force_field *field,
                            struct system *system)
{
    const struct tuples *bonds = &topology->bonds;
    struct partners *partners = allocate(system->atom_count, sizeof *partners);
    for (int i = 0; i < 2 * bonds->count; i++) {
        struct partners *own = &partners[bonds->atoms[i]];
        if (system->mass[bonds->atoms[i ^ 1]] > 0)
            own->atoms[own->count++ % 2] = bonds->atoms[i ^ 1];
    }
    bool good = true;
    for (int i = 0; good && i < 2 * bonds->count; i++) {
        int32_t atom = bonds->atoms[i], oxygen = bonds->atoms[i ^ 1];
        const int32_t *ends = partners[oxygen].atoms;
        if (system->mass[atom] > 0 || system->lone_pair_of[atom] >= 0 ||
            partners[oxygen].count != 2 || system->mass[ends[0]] >= system->mass[oxygen] ||
            system->mass[ends[1]] >= system->mass[oxygen])
            continue;
        int entry = topology_entry(topology, bonds, i / 2, &field->bonds);
        if (entry < 0) {
            good = fail("%s: no bond parameters for types %s %s (atoms %d %d), which place "
                        "TIP4P's site. Add the file that has them to `parameters`.",
                        topology->name, force_field_type_name(field, topology->atoms[oxygen].type),
                        force_field_type_name(field, topology->atoms[atom].type), oxygen + 1,
                        atom + 1);
            break;
        }
        const struct bond_type *bond = table_value(&field->bonds, entry);
        struct lone_pair pair = {
            LONE_PAIR_BISECTOR, atom, {oxygen, ends[0], ends[1]}, .local = {bond->length}};
        good = add_lone_pair(topology->name, &pair, system);
    }
    free(partners);
    return good;
}

static bool check_hosts(const char *name, enum water_sites water_model, const struct system *system)
{
    int32_t *hosted = allocate(system->atom_count, sizeof *hosted);
    bool good = true;
    for (int atom = 0; good && atom < system->atom_count; atom++) {
        int index = system->lone_pair_of[atom];
        if (system->mass[atom] == 0 && index < 0)
            good =
                fail("%s: atom %d has a mass of 0, but no hosts that place it. %s", name, atom + 1,
                     water_model == WATER_TIP4
                         ? "It is not bonded to a water's oxygen, so list it under !NUMLP."
                         : "For TIP4P set `waterModel tip4`, or else list it under !NUMLP.");
        if (index >= 0 && ++hosted[system->lone_pairs[index].hosts[0]] > SYSTEM_MAX_GROUP)
            good = fail("%s: atom %d has more than %d lone pairs.", name,
                        system->lone_pairs[index].hosts[0] + 1, SYSTEM_MAX_GROUP);
    }
    /* A second site, as in TIP5P, would lie on top of the first. */
    for (int i = 0; good && i < system->lone_pair_count; i++) {
        const struct lone_pair *pair = &system->lone_pairs[i];
        if (water_model == WATER_TIP4 && pair->kind == LONE_PAIR_BISECTOR && pair->local[1] == 0 &&
            pair->local[2] == 0 && hosted[pair->hosts[0]] > 1)
            good = fail("%s: the water of atom %d has more than TIP4P's one massless site.", name,
                        pair->hosts[0] + 1);
    }
    free(hosted);
    return good;
}

bool resolve_lone_pairs(const struct topology *topology, const struct force_field *field,
                        enum water_sites water_model, struct system *system)
{
    int massless = 0;
    for (int atom = 0; atom < system->atom_count; atom++)
        massless += system->mass[atom] == 0;
    if (massless + topology->lone_pair_count == 0)
        return true;
    system->lone_pairs = allocate(massless, sizeof *system->lone_pairs);
    system->lone_pair_of = allocate(system->atom_count, sizeof(int32_t));
    memset(system->lone_pair_of, -1, system->atom_count * sizeof(int32_t));
    for (int i = 0; i < topology->lone_pair_count; i++)
        if (!add_lone_pair(topology->name, &topology->lone_pairs[i], system))
            return false;
    return (water_model != WATER_TIP4 || add_water_sites(topology, field, system)) &&
           check_hosts(topology->name, water_model, system);
}

/* A hydrogen group in a union-find forest, whose roots lead the migration groups. */
struct node {
    int32_t root;
    int32_t votes;
    int32_t next; /* follower, or -1 */
};

static int32_t find_root(struct node *nodes, int32_t group)
{
    while (nodes[group].root != group)
        group = nodes[group].root = nodes[nodes[group].root].root;
    return group;
}

/* The group that hosts most leads, so that the others lie near it. */
static struct node *join_groups(const struct system *system)
{
    struct node *nodes = allocate(system->group_count, sizeof *nodes);
    for (int group = 0; group < system->group_count; group++)
        nodes[group] = (struct node){.root = group, .next = -1};
    const struct lone_pair *pairs = system->lone_pairs, *end = pairs + system->lone_pair_count;
    for (const struct lone_pair *pair = pairs; pair < end; pair++)
        for (int i = 0; i < (pair->kind == LONE_PAIR_COLINEAR ? 2 : 3); i++)
            nodes[system->group_of[pair->hosts[i]]].votes += i == 0 ? 3 : 2;
    for (const struct lone_pair *pair = pairs; pair < end; pair++)
        for (int i = 0; i < 3; i++) {
            int32_t one = find_root(nodes, system->group_of[pair->atom]);
            int32_t other = find_root(nodes, system->group_of[pair->hosts[i]]);
            if (nodes[other].votes > nodes[one].votes)
                nodes[one].root = other;
            else
                nodes[other].root = one;
        }
    for (int group = system->group_count - 1; group >= 0; group--) {
        int32_t root = find_root(nodes, group);
        if (root != group) {
            nodes[group].next = nodes[root].next;
            nodes[root].next = group;
        }
    }
    return nodes;
}

bool resolve_migration_groups(const char *name, struct system *system)
{
    if (system->lone_pair_count == 0)
        return true;
    struct node *nodes = join_groups(system);
    int32_t *old_first = system->group_first, *old_atoms = system->group_atoms;
    int32_t *places = allocate(system->atom_count, sizeof *places);
    system->group_first = allocate(system->group_count + 1, sizeof(int32_t));
    system->group_atoms = allocate(system->atom_count, sizeof(int32_t));
    bool good = true;
    for (int root = 0, groups = 0, placed = 0; good && root < system->group_count; root++) {
        int start = placed;
        for (int group = root; nodes[root].root == root && group >= 0; group = nodes[group].next) {
            for (int i = old_first[group]; i < old_first[group + 1]; i++) {
                system->group_of[old_atoms[i]] = groups;
                system->group_atoms[places[old_atoms[i]] = placed++] = old_atoms[i];
            }
            system->group_first[++groups] = placed;
            system->flags[old_atoms[old_first[group]]] |= group == root ? 0 : ATOM_FOLLOWER;
            system->follower_count += group != root;
        }
        if (placed - start > SYSTEM_MAX_MIGRATION_GROUP)
            good = fail("%s: lone pairs tie %d atoms to atom %d, and the limit is %d.", name,
                        placed - start, old_atoms[old_first[root]] + 1, SYSTEM_MAX_MIGRATION_GROUP);
    }
    for (int n = 0; n < system->lone_pair_count; n++) {
        struct lone_pair *pair = &system->lone_pairs[n];
        for (int i = 0; i < 3; i++)
            pair->offsets[i] = places[pair->hosts[i]] - places[pair->atom];
    }
    free(places);
    free(old_atoms);
    free(old_first);
    free(nodes);
    return good;
}

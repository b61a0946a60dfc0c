/* What follows from the bonds alone. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/topology/term_list.h"
#include "md/topology/topology.h"

#include <stdlib.h>
#include <string.h>

/* In amu. A hydrogen stays below its limit when mass is moved to it for longer time steps, and a
 * water's oxygen stays within its range. */
#define HEAVIEST_HYDROGEN 3.5
#define LIGHTEST_OXYGEN 10.0
#define HEAVIEST_OXYGEN 18.5

/* No chemistry comes near this, and it keeps the search for exclusions linear. */
#define MAX_BONDS_OF_ATOM 32

/* Pairs, in all. A protein has about 6 for each atom, but a small file of atoms with many bonds
 * could call for thousands. */
#define SPARE_EXCLUSIONS 4000000
#define EXCLUSIONS_PER_ATOM 100

/* In the order of the pairs, and with their repeats. */
static struct partner_list list_partners(const struct tuples *pairs, int atom_count)
{
    struct partner_list list = {allocate(atom_count + 1, sizeof(int32_t)),
                                allocate(pairs->count, 2 * sizeof(int32_t))};
    for (int i = 0; i < 2 * pairs->count; i++)
        list.first[pairs->atoms[i]]++;
    for (int atom = 0; atom < atom_count; atom++)
        list.first[atom + 1] += list.first[atom];
    for (int i = 2 * pairs->count - 1; i >= 0; i--)
        list.atoms[--list.first[pairs->atoms[i]]] = pairs->atoms[i ^ 1];
    return list;
}

static void free_partners(struct partner_list *list)
{
    free(list->first);
    free(list->atoms);
}

static void find_molecules(const struct partner_list *bonded, const struct partner_list *hosted,
                           struct system *system)
{
    int32_t *molecule_of = system->molecule_of = allocate(system->atom_count, sizeof(int32_t));
    int32_t *stack = allocate(system->atom_count, sizeof(int32_t));
    for (int atom = 0; atom < system->atom_count; atom++)
        molecule_of[atom] = -1;
    for (int lowest = 0; lowest < system->atom_count; lowest++) {
        if (molecule_of[lowest] >= 0)
            continue;
        int depth = 0;
        stack[depth++] = molecule_of[lowest] = lowest;
        while (depth > 0) {
            int atom = stack[--depth];
            for (int kind = 0; kind < 2; kind++) {
                const struct partner_list *links = kind ? hosted : bonded;
                for (int b = links->first[atom]; b < links->first[atom + 1]; b++)
                    if (molecule_of[links->atoms[b]] < 0) {
                        molecule_of[links->atoms[b]] = lowest;
                        stack[depth++] = links->atoms[b];
                    }
            }
        }
    }
    free(stack);
}

static int count_bonds(const struct partner_list *bonded, int atom)
{
    return bonded->first[atom + 1] - bonded->first[atom];
}

/* Molecular hydrogen is a group too, led by its first atom. */
static int parent_of(const struct partner_list *bonded, const struct system *system, int atom)
{
    if (system->mass[atom] > HEAVIEST_HYDROGEN || system->flags[atom] & ATOM_LONE_PAIR)
        return atom;
    for (int b = bonded->first[atom]; b < bonded->first[atom + 1]; b++) {
        int other = bonded->atoms[b];
        bool diatomic = count_bonds(bonded, atom) == 1 && count_bonds(bonded, other) == 1;
        if (system->mass[other] > HEAVIEST_HYDROGEN || (diatomic && other < atom))
            return other;
    }
    return atom;
}

static bool is_water(const struct partner_list *bonded, const struct system *system, int group)
{
    const int32_t *atoms = system->group_atoms + system->group_first[group];
    if (system->group_first[group + 1] - system->group_first[group] != 3 ||
        system->mass[atoms[0]] < LIGHTEST_OXYGEN || system->mass[atoms[0]] > HEAVIEST_OXYGEN)
        return false;
    for (int i = 0; i < 3; i++)
        for (int b = bonded->first[atoms[i]]; b < bonded->first[atoms[i] + 1]; b++)
            if (system->group_of[bonded->atoms[b]] != group)
                return false;
    return true;
}

static bool find_groups(const struct partner_list *bonded, const char *name, struct system *system)
{
    int32_t *group_of = system->group_of = allocate(system->atom_count, sizeof(int32_t));
    for (int atom = 0; atom < system->atom_count; atom++) {
        if (parent_of(bonded, system, atom) == atom)
            system->group_count++;
        else
            system->flags[atom] |= ATOM_HYDROGEN;
        group_of[atom] = -1;
    }
    system->group_first = allocate(system->group_count + 1, sizeof(int32_t));
    system->group_atoms = allocate(system->atom_count, sizeof(int32_t));

    int group = 0, placed = 0;
    for (int parent = 0; parent < system->atom_count; parent++) {
        if (system->flags[parent] & ATOM_HYDROGEN)
            continue;
        system->group_atoms[placed++] = parent;
        group_of[parent] = group;
        for (int b = bonded->first[parent]; b < bonded->first[parent + 1]; b++) {
            int atom = bonded->atoms[b];
            if (group_of[atom] < 0 && parent_of(bonded, system, atom) == parent) {
                system->group_atoms[placed++] = atom;
                group_of[atom] = group;
            }
        }
        int size = placed - system->group_first[group];
        if (size > SYSTEM_MAX_GROUP)
            return fail("%s: atom %d has %d hydrogens, and the limit is %d.", name, parent + 1,
                        size - 1, SYSTEM_MAX_GROUP - 1);
        if (size > system->largest_group)
            system->largest_group = size;
        system->group_first[++group] = placed;
    }

    for (group = 0; group < system->group_count; group++)
        if (is_water(bonded, system, group)) {
            system->water_count++;
            for (int i = 0; i < 3; i++)
                system->flags[system->group_atoms[system->group_first[group] + i]] |= ATOM_WATER;
        }
    return true;
}

/* A breadth-first search from one atom. */
struct search {
    int32_t *seen_from; /* the last start + 1 from which each atom was reached */
    int32_t *found;     /* the start comes first */
    int count;
};

static void visit_partners(struct search *search, const struct partner_list *list, int atom)
{
    int mark = search->found[0] + 1;
    for (int p = list->first[atom]; p < list->first[atom + 1]; p++)
        if (search->seen_from[list->atoms[p]] != mark) {
            search->seen_from[list->atoms[p]] = mark;
            search->found[search->count++] = list->atoms[p];
        }
}

static int compare_atoms(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* Each pair is listed twice, and an int32_t counts the list. */
static size_t most_exclusions(int atom_count)
{
    size_t most = SPARE_EXCLUSIONS + (size_t)EXCLUSIONS_PER_ATOM * atom_count;
    return most < INT32_MAX / 2 ? most : INT32_MAX / 2;
}

/* The atoms that the search found last, from `shell` on, are three bonds away. One that the
 * structure excludes by name makes no pair. `listed_by` is scratch, and marked as seen_from is. */
static void add_pairs_14(const struct search *search, int shell, const struct partner_list *listed,
                         int32_t *listed_by, struct term_buffer *pairs)
{
    int32_t atom = search->found[0];
    for (int p = listed->first[atom]; p < listed->first[atom + 1]; p++)
        listed_by[listed->atoms[p]] = atom + 1;
    for (int i = shell; i < search->count; i++)
        if (search->found[i] > atom && listed_by[search->found[i]] != atom + 1)
            term_buffer_add(pairs, (int32_t[]){atom, search->found[i]}, 0);
}

/* Visits the lone pairs of the atoms that were found from `first` up to `end`. */
static void visit_lone_pairs(struct search *search, const struct partner_list *hosted, int first,
                             int end)
{
    for (int i = first; i < end; i++)
        visit_partners(search, hosted, search->found[i]);
}

/* As in NAMD, a lone pair counts as being where its first host is, to which `hosted` links it. */
static bool find_exclusions(const struct partner_list *bonded, const struct partner_list *listed,
                            const struct partner_list *hosted, enum exclude_rule rule,
                            const char *name, struct system *system)
{
    static const int reach[] = {[EXCLUDE_NONE] = 0,
                                [EXCLUDE_1_2] = 1,
                                [EXCLUDE_1_3] = 2,
                                [EXCLUDE_1_4] = 3,
                                [EXCLUDE_SCALED_1_4] = 3};
    struct search search = {allocate(system->atom_count, sizeof(int32_t)),
                            allocate(system->atom_count, sizeof(int32_t)), 0};
    int32_t *listed_by = allocate(system->atom_count, sizeof(int32_t));
    struct term_buffer pairs_14 = {.width = 2};
    struct partner_list *excluded = &system->excluded;
    excluded->first = allocate(system->atom_count + 1, sizeof(int32_t));
    excluded->atoms = allocate(1, sizeof(int32_t));
    size_t capacity = 1, total = 0, most = most_exclusions(system->atom_count);

    for (int32_t atom = 0; atom < system->atom_count; atom++) {
        search.found[0] = atom;
        search.seen_from[atom] = atom + 1;
        search.count = 1;
        int shell = 0; /* where the atoms found last begin */
        if (system->flags[atom] & ATOM_LONE_PAIR) {
            visit_partners(&search, hosted, atom);
            shell = 1;
        }
        for (int bonds = 0; bonds < reach[rule]; bonds++)
            for (int end = search.count; shell < end; shell++)
                visit_partners(&search, bonded, search.found[shell]);
        if (rule == EXCLUDE_SCALED_1_4)
            add_pairs_14(&search, shell, listed, listed_by, &pairs_14);
        int reached = search.count;
        visit_lone_pairs(&search, hosted, 0, shell);
        int outer = search.count;
        visit_lone_pairs(&search, hosted, shell, reached);
        if (rule == EXCLUDE_SCALED_1_4)
            add_pairs_14(&search, outer, listed, listed_by, &pairs_14);
        visit_partners(&search, listed, atom);

        size_t first = total, count = search.count - 1;
        total += count;
        if (total > 2 * most)
            break;
        qsort(search.found + 1, count, sizeof(int32_t), compare_atoms);
        excluded->atoms = reserve(excluded->atoms, &capacity, total, sizeof(int32_t));
        memcpy(excluded->atoms + first, search.found + 1, count * sizeof(int32_t));
        excluded->first[atom + 1] = total;
    }
    system->pairs_14 = term_buffer_finish(&pairs_14, system->atom_count);
    free(search.found);
    free(search.seen_from);
    free(listed_by);
    return total <= 2 * most ||
           fail(
               "%s: there are more than %zu excluded pairs, the limit for %d atoms. Check the list "
               "of bonds.",
               name, most, system->atom_count);
}

static bool check_bonds(const struct partner_list *bonded, const struct topology *topology)
{
    for (int atom = 0; atom < topology->atom_count; atom++) {
        int first = bonded->first[atom], end = bonded->first[atom + 1];
        if (end - first > MAX_BONDS_OF_ATOM)
            return fail("%s: atom %d has %d bonds, and the limit is %d.", topology->name, atom + 1,
                        end - first, MAX_BONDS_OF_ATOM);
        for (int b = first; b < end; b++)
            for (int earlier = first; earlier < b; earlier++)
                if (bonded->atoms[earlier] == bonded->atoms[b])
                    return fail("%s: the bond between atoms %d and %d is listed twice.",
                                topology->name, atom + 1, bonded->atoms[b] + 1);
    }
    return true;
}

/* As in NAMD, a bond whose force constant is 0 joins nothing and excludes nothing, and one to a
 * lone pair does not count. */
static struct partner_list list_bonded(const struct topology *topology,
                                       const struct force_field *field)
{
    struct tuples real = {2, .atoms = allocate(topology->bonds.count, 2 * sizeof(int32_t))};
    int dropped = 0;
    for (int t = 0; t < topology->bonds.count; t++) {
        const int32_t *atoms = topology->bonds.atoms + 2 * t;
        if (topology->atoms[atoms[0]].mass == 0 || topology->atoms[atoms[1]].mass == 0)
            continue;
        int entry = topology_entry(topology, &topology->bonds, t, &field->bonds);
        if (entry < 0 || ((const struct bond_type *)table_value(&field->bonds, entry))->k != 0)
            memcpy(real.atoms + 2 * real.count++, atoms, 2 * sizeof *atoms);
        else /* CHARMM's water has one between its hydrogens, which is no news */
            dropped += topology->atoms[atoms[0]].mass > HEAVIEST_HYDROGEN ||
                       topology->atoms[atoms[1]].mass > HEAVIEST_HYDROGEN;
    }
    if (dropped)
        say_warning("%s: %d bonds have a force constant of 0, so they exclude no pairs and are "
                    "never rigid.",
                    topology->name, dropped);
    struct partner_list bonded = list_partners(&real, topology->atom_count);
    free(real.atoms);
    return bonded;
}

/* Links each lone pair with its first host. */
static struct partner_list list_hosted(const struct system *system)
{
    int count = system->lone_pair_count;
    struct tuples links = {2, count, .atoms = allocate(count, 2 * sizeof(int32_t))};
    for (int i = 0; i < count; i++) {
        links.atoms[2 * i] = system->lone_pairs[i].atom;
        links.atoms[2 * i + 1] = system->lone_pairs[i].hosts[0];
    }
    struct partner_list hosted = list_partners(&links, system->atom_count);
    free(links.atoms);
    return hosted;
}

bool resolve_graph(const struct topology *topology, const struct force_field *field,
                   enum exclude_rule rule, struct system *system)
{
    struct partner_list bonded = list_bonded(topology, field);
    struct partner_list listed = list_partners(&topology->exclusions, topology->atom_count);
    struct partner_list hosted = list_hosted(system);
    bool good = check_bonds(&bonded, topology) && find_groups(&bonded, topology->name, system) &&
                find_exclusions(&bonded, &listed, &hosted, rule, topology->name, system);
    if (good)
        find_molecules(&bonded, &hosted, system);
    free_partners(&hosted);
    free_partners(&listed);
    free_partners(&bonded);
    return good;
}

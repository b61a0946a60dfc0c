#include "md/topology/force_field.h"

#include "md/base/say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void force_field_init(struct force_field *field)
{
    *field = (struct force_field){
        .codes.value_size = sizeof(int),
        .bonds.value_size = sizeof(struct bond_type),
        .angles.value_size = sizeof(struct angle_type),
        .dihedrals.value_size = sizeof(struct torsion_type),
        .impropers.value_size = sizeof(struct torsion_type),
        .cmaps.value_size = sizeof(struct cmap_grid),
        .lj.value_size = sizeof(struct lj_atom),
        .lj_fixes.value_size = sizeof(struct lj_fix),
    };
    force_field_type(field, "X");
}

void force_field_free(struct force_field *field)
{
    for (int i = 0; i < field->cmaps.count; i++)
        free(((struct cmap_grid *)table_value(&field->cmaps, i))->values);
    struct table *tables[] = {&field->names,  &field->codes,     &field->bonds,
                              &field->angles, &field->dihedrals, &field->impropers,
                              &field->cmaps,  &field->lj,        &field->lj_fixes};
    for (size_t i = 0; i < sizeof tables / sizeof(struct table *); i++)
        table_free(tables[i]);
    free(field->scee);
    free(field->scnb);
}

int force_field_type(struct force_field *field, const char *name)
{
    union key key = {0};
    memcpy(key.name, name, strnlen(name, sizeof key.name - 1));
    to_upper_case(key.name);
    return table_add(&field->names, &key);
}

const char *force_field_type_name(const struct force_field *field, int type)
{
    return field->names.keys[type].name;
}

union key force_field_key(const int32_t *types, int count)
{
    int differing = 0;
    while (differing < count / 2 && types[differing] == types[count - 1 - differing])
        differing++;
    bool reverse = count <= 4 && types[differing] > types[count - 1 - differing];

    union key key = {0};
    for (int i = 0; i < count; i++)
        key.types[i] = types[reverse ? count - 1 - i : i];
    return key;
}

void *force_field_entry(struct force_field *field, struct table *table, char *const *words,
                        int count)
{
    int32_t types[8] = {0};
    for (int i = 0; i < count; i++)
        types[i] = force_field_type(field, words[i]);
    union key key = force_field_key(types, count);
    return table_value(table, table_add(table, &key));
}

/* Bit i of `wildcards` puts X in the place of type i. */
static int find_masked(const struct table *table, const int32_t *types, int count, int wildcards)
{
    int32_t masked[8] = {0};
    for (int i = 0; i < count; i++)
        masked[i] = wildcards >> i & 1 ? TYPE_WILDCARD : types[i];
    union key key = force_field_key(masked, count);
    return table_find(table, &key);
}

/* `earliest` is an entry to beat, or -1. */
static int find_earliest_wild(const struct table *table, const int32_t *types, int count,
                              int earliest)
{
    for (int wildcards = 1; wildcards < 1 << count; wildcards++) {
        int entry = find_masked(table, types, count, wildcards);
        if (entry >= 0 && (earliest < 0 || entry < earliest))
            earliest = entry;
    }
    return earliest;
}

int force_field_match_torsion(const struct table *table, const int32_t types[4])
{
    int exact = find_masked(table, types, 4, 0);
    return exact >= 0 ? exact : find_earliest_wild(table, types, 4, -1);
}

int force_field_match_cmap(const struct table *table, const int32_t types[8])
{
    int exact = -1, wild = -1;
    for (int reversed = 0; reversed < 4; reversed++) {
        int32_t turned[8];
        for (int i = 0; i < 8; i++)
            turned[i] = types[reversed >> i / 4 & 1 ? i ^ 3 : i];
        int entry = find_masked(table, turned, 8, 0);
        exact = entry > exact ? entry : exact;
        if (exact < 0)
            wild = find_earliest_wild(table, turned, 8, wild);
    }
    return exact >= 0 ? exact : wild;
}

/* Where several wildcards fit, NAMD takes the first on the way down its search tree, which is built
 * in the order of the files. An entry is on that way if its name lies between `low` and `high`. The
 * way may miss all that fit, and then the earliest serves. */
int force_field_match_lj(const struct force_field *field, int32_t type)
{
    if (table_find(&field->lj, &(union key){.types = {type}}) >= 0)
        return type;
    const char *wanted = force_field_type_name(field, type), *low = NULL, *high = NULL;
    int earliest = -1;
    for (int entry = 0; entry < field->lj.count; entry++) {
        int32_t other = field->lj.keys[entry].types[0];
        const char *name = force_field_type_name(field, other), *star = strchr(name, '*');
        int order = star ? strncasecmp(wanted, name, star - name) : strcasecmp(wanted, name);
        if (order == 0 && earliest < 0)
            earliest = other;
        if ((low && strcasecmp(name, low) < 0) || (high && strcasecmp(name, high) > 0))
            continue;
        if (order == 0)
            return other;
        *(order < 0 ? &high : &low) = name;
    }
    return earliest;
}

void force_field_add_lj(struct force_field *field, const struct text *text, int first,
                        struct lj_atom atom)
{
    if (atom.depth < 0 || atom.depth_14 < 0) {
        say_warning("%s:%ld: as in NAMD, this line is ignored, because the well depth of %s has "
                    "the wrong sign.",
                    text->path, text->number, text->words[first]);
        return;
    }
    /* Types are merged by their bits, so -0 must become 0. */
    atom.depth = fabs(atom.depth);
    atom.depth_14 = fabs(atom.depth_14);
    *(struct lj_atom *)force_field_entry(field, &field->lj, text->words + first, 1) = atom;
}

static bool same_pair(struct lj_pair p, struct lj_pair q)
{
    return p.a == q.a && p.b == q.b;
}

void force_field_add_nbfix(struct force_field *field, const struct text *text, int first,
                           struct lj_pair plain, struct lj_pair one_four)
{
    int32_t types[2] = {force_field_type(field, text->words[first]),
                        force_field_type(field, text->words[first + 1])};
    union key key = force_field_key(types, 2);
    int count = field->lj_fixes.count, entry = table_add(&field->lj_fixes, &key);
    struct lj_fix *fix = table_value(&field->lj_fixes, entry);
    if (entry == count || fix->first_type == types[0])
        *fix = (struct lj_fix){plain, one_four, types[0]};
    else if (!same_pair(fix->plain, plain) || !same_pair(fix->one_four, one_four))
        say_warning("%s:%ld: as in NAMD, the earlier NBFIX for %s %s stays in force. To replace "
                    "it, give the types in that order.",
                    text->path, text->number, text->words[first + 1], text->words[first]);
}

bool force_field_read_term(struct text *text, int first, struct torsion_type *torsion, bool replace)
{
    double values[3];
    if (!text_numbers(text, first, 3, values, "a torsion's force constant, multiplicity and phase"))
        return false;
    if (values[1] < 0 || values[1] > 12 || values[1] != floor(values[1]))
        return text_fail(text, "the multiplicity is %g. It must be a whole number from 0 to 12.",
                         values[1]);

    struct torsion_term term = {values[0], values[2] * DEGREE, (int)values[1]};
    int slot = replace ? 0 : torsion->count;
    while (slot < torsion->count && torsion->terms[slot].multiplicity != term.multiplicity)
        slot++;
    if (slot == TORSION_MAX_TERMS)
        return text_fail(text, "a torsion may have at most %d terms.", TORSION_MAX_TERMS);
    torsion->terms[slot] = term;
    torsion->count += slot == torsion->count;
    return true;
}

struct lj_pair lj_from_well(double depth, double minimum)
{
    double sixth = pow(minimum, 6);
    return (struct lj_pair){depth * sixth * sixth, 2 * depth * sixth};
}

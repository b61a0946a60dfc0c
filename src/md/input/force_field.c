#include "force_field.h"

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

void *force_field_entry(struct force_field *field, struct table *table, char **words, int count)
{
    int32_t types[8] = {0};
    for (int i = 0; i < count; i++)
        types[i] = force_field_type(field, words[i]);
    union key key = force_field_key(types, count);
    return table_value(table, table_add(table, &key));
}

int force_field_match_torsion(const struct table *table, const int32_t types[4])
{
    /* Bit i makes type i a wildcard. Among equals, CHARMM's usual A-X-X-D and X-B-C-X go first. */
    static const int patterns[] = {0, 1, 8, 2, 4, 6, 9, 3, 12, 5, 10, 7, 14, 11, 13, 15};
    for (int p = 0; p < 16; p++) {
        int32_t masked[4];
        for (int i = 0; i < 4; i++)
            masked[i] = patterns[p] >> i & 1 ? TYPE_WILDCARD : types[i];
        union key key = force_field_key(masked, 4);
        int entry = table_find(table, &key);
        if (entry >= 0)
            return entry;
    }
    return -1;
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
    return (struct lj_pair){fabs(depth) * sixth * sixth, 2 * fabs(depth) * sixth};
}

/* Amber scales each 1-4 pair by the factors of its torsion. NAMD takes 1-4scaling and scnb for all
 * of them, so those keywords count where they are set and the file has one factor throughout. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/topology/term_list.h"
#include "md/topology/topology.h"

#include <stdlib.h>

/* Scripts round 1 / 1.2 to as few as three digits. */
#define SAME_FACTOR 1e-3
#define LEAST_DIVISOR 1e-6

/* Sets `*divisors` to NULL if the keyword's factor is to count instead. */
static bool choose_divisors(const struct topology *topology, const char *keyword, bool is_set,
                            double factor, const double **divisors)
{
    const struct tuples *pairs = &topology->pairs_14;
    if (!*divisors || pairs->count == 0)
        return true;
    double least = INFINITY, most = -INFINITY;
    for (int i = 0; i < pairs->count; i++) {
        least = fmin(least, (*divisors)[pairs->entries[i]]);
        most = fmax(most, (*divisors)[pairs->entries[i]]);
    }
    if (least < LEAST_DIVISOR)
        return fail("%s: a torsion divides its 1-4 pair by %g. SCEE and SCNB must be positive.",
                    topology->name, least);
    if (!is_set)
        return true;
    if (most > least * (1 + SAME_FACTOR)) {
        say_warning("%s: the torsions divide their 1-4 pairs by %g to %g. These count, and not "
                    "`%s` as in NAMD.",
                    topology->name, least, most, keyword);
        return true;
    }
    if (fabs(factor * least - 1) > SAME_FACTOR)
        say_warning("%s: as in NAMD, `%s` divides the 1-4 pairs by %g, and not by the file's %g.",
                    topology->name, keyword, 1 / factor, least);
    *divisors = NULL;
    return true;
}

bool resolve_pair_scales(const struct topology *topology, const struct force_field *field,
                         const struct pair_keywords *keywords, struct system *system)
{
    const double *scee = field->scee, *scnb = field->scnb;
    struct pair_scale common = keywords->scale;
    if (!choose_divisors(topology, "1-4scaling", keywords->has_coulomb, common.coulomb, &scee) ||
        !choose_divisors(topology, "scnb", keywords->has_lj, common.lj, &scnb))
        return false;

    /* Type 0 is for a pair that no torsion has, and the others follow the dihedrals' entries. */
    system->pair_scale_count = field->dihedrals.count + 1;
    system->pair_scales = allocate(system->pair_scale_count, sizeof *system->pair_scales);
    system->pair_scales[0] = common;
    const struct tuples *listed = &topology->pairs_14;
    struct table types = {.value_size = sizeof(int32_t)};
    struct term_buffer pairs = {.width = 2};
    for (int i = 0; i < listed->count; i++) {
        int entry = listed->entries[i], before = types.count;
        union key key = force_field_key(listed->atoms + 2 * i, 2);
        if (table_add(&types, &key) < before)
            continue;
        *(int32_t *)table_value(&types, before) = entry + 1;
        system->pair_scales[entry + 1] = (struct pair_scale){
            scee ? 1 / scee[entry] : common.coulomb, scnb ? 1 / scnb[entry] : common.lj};
        if (topology->lists_exclusions)
            term_buffer_add(&pairs, key.types, entry + 1);
    }
    for (int i = 0; i < system->pairs_14.count; i++) {
        int32_t *record = system->pairs_14.records + 3 * i;
        union key key = force_field_key(record, 2);
        int found = table_find(&types, &key);
        record[2] = found < 0 ? 0 : *(int32_t *)table_value(&types, found);
    }
    if (topology->lists_exclusions)
        system->pairs_14 = term_buffer_finish(&pairs, system->atom_count);
    table_free(&types);
    return true;
}

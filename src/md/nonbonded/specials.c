/* Finds the rows of a compute that have exclusions or need the Lennard-Jones table. They depend on
 * which atom is in which slot, not on where it is, so one pass after each migration is enough. */
#include "md/base/memory.h"
#include "md/nonbonded/internal.h"

struct finder {
    struct nonbonded_compute *compute;
    int lanes, slot;
    int32_t *index; /* for each cluster of b, 1 + the index of the slot's row, or 0 */
};

static struct special_row *row_with(struct finder *finder, int cluster)
{
    struct nonbonded_compute *compute = finder->compute;
    if (!finder->index[cluster]) {
        if (compute->special_count == compute->special_capacity)
            compute->specials =
                reserve(compute->specials, &compute->special_capacity,
                        compute->special_count + MAX_LANES, sizeof *compute->specials);
        compute->specials[compute->special_count++] = (struct special_row){
            .row = (plain_row)(cluster * finder->lanes + finder->slot % finder->lanes),
            .present = UINT16_MAX,
            .interacting = UINT16_MAX,
            .cluster = finder->slot / finder->lanes,
        };
        finder->index[cluster] = (int32_t)compute->special_count;
    }
    return &compute->specials[finder->index[cluster] - 1];
}

static void exclude(struct finder *finder, int partner)
{
    row_with(finder, partner / finder->lanes)->interacting &= ~(1U << partner % finder->lanes);
}

static void find_exclusions(struct finder *finder)
{
    const struct nonbonded_compute *compute = finder->compute;
    const struct nonbonded_patch *a = compute->a;
    int slot = finder->slot;
    if (compute->self)
        row_with(finder, slot / finder->lanes)->present = (uint16_t)(~1U << slot % finder->lanes);
    if (compute->b == a) {
        for (int k = a->inside_first[slot]; k < a->inside_first[slot + 1]; k++)
            if (!compute->self || a->inside[k] > slot)
                exclude(finder, a->inside[k]);
        return;
    }
    for (int k = a->outside_first[slot]; k < a->outside_first[slot + 1]; k++) {
        int partner = patch_find(compute->b, a->outside[k]);
        if (partner >= 0)
            exclude(finder, partner);
    }
}

static void find_irregular_types(struct finder *finder)
{
    const struct nonbonded_compute *compute = finder->compute;
    const struct nonbonded_patch *a = compute->a, *b = compute->b;
    uint64_t irregular = a->nonbonded->types[a->types[finder->slot]].irregular;
    if (!(irregular & b->all_types))
        return;
    int first = compute->self ? finder->slot / finder->lanes : 0;
    for (int cluster = first; cluster < b->cluster_count; cluster++)
        if (irregular & b->cluster_types[cluster])
            row_with(finder, cluster)->needs_table = 1;
}

void specials_find(struct nonbonded_compute *compute, struct nonbonded_workspace *workspace)
{
    const struct nonbonded_patch *a = compute->a, *b = compute->b;
    compute->special_count = 0;
    bool exclusions = a == b || (a->outside_first[a->count] && b->outside_first[b->count]);
    bool irregular = a->all_irregular & b->all_types;
    if (!exclusions && !irregular)
        return;

    struct finder finder = {compute, a->nonbonded->kernel->lanes, 0, workspace->special_index};
    for (; finder.slot < a->count; finder.slot++) {
        size_t first = compute->special_count;
        if (exclusions)
            find_exclusions(&finder);
        if (irregular)
            find_irregular_types(&finder);
        for (size_t k = first; k < compute->special_count; k++) {
            int cluster = compute->specials[k].row / finder.lanes;
            finder.index[cluster] = 0;
            if (slot_is_fixed(a, finder.slot, finder.lanes))
                compute->specials[k].present &= ~b->fixed_lanes[cluster];
        }
    }
}

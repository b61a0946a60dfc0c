/* The pair search, once for every instruction set. Bounding boxes give the pairs of clusters that
 * may be within reach, and the atoms' own distances prune each such pair to its rows. */
#ifndef MD_NONBONDED_SIMD_SEARCH_H
#define MD_NONBONDED_SIMD_SEARCH_H

#include <math.h>
#include <string.h>

#include "md/base/memory.h"
#include "md/nonbonded/bit_positions.h"
#include "md/nonbonded/simd.h"

struct search {
    struct nonbonded_compute *compute;
    struct nonbonded_workspace *workspace;
    float reach2;
    int row_count, special_count;
    size_t next_special;
};

/* Appends base + k for each bit k, without a branch. It may write MAX_LANES numbers. */
SIMD_INLINE uint16_t *append_bits(uint16_t *end, unsigned base, unsigned bits)
{
#pragma GCC unroll 2
    for (int low = 0; low < LANES; low += 8) {
        unsigned byte = bits >> low & 0xff;
        bit_position_list numbers = bit_positions[byte] + (uint16_t)(base + low);
        memcpy(end, &numbers, sizeof numbers);
        end += __builtin_popcount(byte);
    }
    return end;
}

SIMD_INLINE unsigned lowest_bits(int count)
{
    return (1U << (count < LANES ? count : LANES)) - 1;
}

/* Lists the clusters of b, from first on, whose boxes are within reach of this box. */
SIMD_INLINE int find_candidates(const struct search *search, const struct box *box, int first)
{
    const struct nonbonded_patch *b = search->compute->b;
    float gap2 = 0;
    EACH_AXIS (axis) {
        float gap =
            fabsf(box->centre[axis] - b->box.centre[axis]) - box->half[axis] - b->box.half[axis];
        gap = (gap + fabsf(gap)) / 2;
        gap2 += gap * gap;
    }
    if (gap2 >= search->reach2)
        return 0;

    uint16_t *end = search->workspace->candidates;
    unsigned wanted = ~0U << first % LANES;
    for (int base = first - first % LANES; base < b->cluster_count; base += LANES) {
        const vector *boxes = (const vector *)(b->boxes + BOX_FIELDS * base);
        vector gaps2 = splat(0);
        EACH_AXIS (axis) {
            vector gaps = at_least_zero(magnitude(boxes[axis] - box->centre[axis]) -
                                        (boxes[3 + axis] + box->half[axis]));
            gaps2 += gaps * gaps;
        }
        unsigned near = mask_to_bits(less(gaps2, splat(search->reach2)));
        end = append_bits(end, base, near & wanted & lowest_bits(b->cluster_count - base));
        wanted = ~0U;
    }
    return (int)(end - search->workspace->candidates);
}

/* A bit for each of the atoms at position that has some atom of the cluster within reach. */
SIMD_INLINE unsigned near_lanes(const vector position[3], const float *cluster, vector reach2)
{
    vector least[2] = {reach2, reach2};
    EACH_LANE (lane) {
        vector x = position[0] - cluster[lane], y = position[1] - cluster[LANES + lane];
        vector z = position[2] - cluster[2 * LANES + lane];
        least[lane % 2] = minimum(least[lane % 2], x * x + y * y + z * z);
    }
    return mask_to_bits(less(minimum(least[0], least[1]), reach2));
}

SIMD_INLINE plain_row inert_row(const struct nonbonded_compute *compute)
{
    return (plain_row)(compute->b->cluster_count * LANES);
}

/* With the rows that fill up their lists, and those after the last. */
SIMD_INLINE size_t most_specials(const struct nonbonded_compute *compute)
{
    return compute->special_count + INTERLEAVED * (2 * (size_t)compute->a->cluster_count + 1);
}

SIMD_INLINE void add_plain_rows(struct search *search, const vector position[3], unsigned atoms,
                                unsigned fixed, int candidates)
{
    struct nonbonded_compute *compute = search->compute;
    const struct nonbonded_workspace scratch = *search->workspace;
    const float *clusters = compute->b->clusters;
    size_t most = search->row_count + (size_t)candidates * LANES + MAX_LANES;
    if (most > compute->row_capacity)
        compute->rows = reserve(compute->rows, &compute->row_capacity, most, sizeof *compute->rows);

    plain_row *end = compute->rows + search->row_count;
    vector reach2 = splat(search->reach2);
    for (int k = 0; k < candidates; k++) {
        size_t cluster = scratch.candidates[k];
        unsigned near = near_lanes(position, clusters + cluster * CLUSTER_FIELDS * LANES, reach2);
        near &= atoms;
        scratch.near_lanes[cluster] = (uint16_t)near;
        scratch.touched[cluster] |= near;
        if (fixed && compute->b->fixed_lanes[cluster])
            near &= ~fixed;
        end = append_bits(end, cluster * LANES, near & ~scratch.special_lanes[cluster]);
    }
    search->row_count = (int)(end - compute->rows);
    /* To fill up this list, and for the kernel's look beyond it. */
    for (int k = 0; k < 2 * INTERLEAVED - 1; k++)
        end[k] = inert_row(compute);
    search->row_count += (INTERLEAVED - search->row_count % INTERLEAVED) % INTERLEAVED;
}

/* The rows of fixed atoms with clusters that are partly fixed. There may be too many to keep the
 * far ones among the specials. */
SIMD_INLINE void add_fixed_rows(struct search *search, unsigned fixed, int candidates)
{
    struct nonbonded_compute *compute = search->compute;
    const struct nonbonded_workspace *workspace = search->workspace;
    size_t most = search->special_count + (size_t)candidates * LANES + most_specials(compute);
    compute->near_specials = reserve(compute->near_specials, &compute->near_special_capacity, most,
                                     sizeof *compute->near_specials);
    for (int k = 0; k < candidates; k++) {
        unsigned cluster = workspace->candidates[k], omitted = compute->b->fixed_lanes[cluster];
        if (omitted == 0 || omitted == lowest_bits(LANES))
            continue;
        unsigned rows = workspace->near_lanes[cluster] & ~workspace->special_lanes[cluster] & fixed;
        for (; rows; rows &= rows - 1)
            compute->near_specials[search->special_count++] = (struct special_row){
                .row = (plain_row)(cluster * LANES + __builtin_ctz(rows)),
                .present = (uint16_t)~omitted,
                .interacting = UINT16_MAX,
            };
    }
}

/* Returns the new end of the near special rows. */
SIMD_INLINE int add_special_rows(struct search *search, size_t first, bool with_table)
{
    struct nonbonded_compute *compute = search->compute;
    struct special_row *near = compute->near_specials;
    int count = search->special_count;
    for (size_t k = first; k < search->next_special; k++) {
        struct special_row special = compute->specials[k];
        unsigned lanes = search->workspace->near_lanes[special.row / LANES];
        near[count] = special;
        count += (int)(lanes >> special.row % LANES & (special.needs_table == with_table));
    }
    while (count % INTERLEAVED)
        near[count++] = (struct special_row){.row = inert_row(compute)};
    return search->special_count = count;
}

SIMD_INLINE void search_cluster(struct search *search, int cluster, const float shift[3])
{
    struct nonbonded_compute *compute = search->compute;
    struct nonbonded_workspace *workspace = search->workspace;
    const struct nonbonded_patch *a = compute->a;
    size_t first_special = search->next_special;
    while (search->next_special < compute->special_count &&
           compute->specials[search->next_special].cluster == cluster)
        search->next_special++;

    struct box box;
    vector position[3];
    const float *boxes = a->boxes + slot_position(cluster, LANES, BOX_FIELDS);
    EACH_AXIS (axis) {
        box.centre[axis] = boxes[axis * LANES] + shift[axis];
        box.half[axis] = boxes[(3 + axis) * LANES];
        position[axis] = ((vector *)a->clusters)[cluster * CLUSTER_FIELDS + axis] + shift[axis];
    }
    int candidates = find_candidates(search, &box, compute->self ? cluster : 0);
    if (candidates == 0)
        return;

    for (size_t k = first_special; k < search->next_special; k++) {
        plain_row row = compute->specials[k].row;
        workspace->special_lanes[row / LANES] |= 1U << row % LANES;
        workspace->near_lanes[row / LANES] = 0; /* in case it is no candidate */
    }
    int rows_before = search->row_count + search->special_count;
    unsigned fixed = a->fixed_lanes[cluster];
    add_plain_rows(search, position, lowest_bits(a->count - cluster * LANES), fixed, candidates);
    if (fixed)
        add_fixed_rows(search, fixed, candidates);
    struct list_entry entry = {.cluster = cluster, .plain_end = search->row_count};
    entry.masked_end = add_special_rows(search, first_special, false);
    entry.table_end = add_special_rows(search, first_special, true);
    for (size_t k = first_special; k < search->next_special; k++)
        workspace->special_lanes[compute->specials[k].row / LANES] = 0;

    compute->entries[compute->entry_count] = entry;
    compute->entry_count += search->row_count + search->special_count > rows_before;
}

static SIMD_TARGET void search(struct nonbonded_compute *compute, const float shift[3],
                               struct nonbonded_workspace *workspace)
{
    const struct nonbonded_patch *a = compute->a, *b = compute->b;
    compute->near_specials = reserve(compute->near_specials, &compute->near_special_capacity,
                                     compute->special_count ? most_specials(compute) : 0,
                                     sizeof *compute->near_specials);
    compute->entries = reserve(compute->entries, &compute->entry_capacity, a->cluster_count,
                               sizeof *compute->entries);
    compute->touched = reserve(compute->touched, &compute->touched_capacity, b->cluster_count,
                               sizeof *compute->touched);

    float reach = (float)a->nonbonded->settings.cutoff + a->nonbonded->buffer;
    struct search state = {.compute = compute, .workspace = workspace, .reach2 = reach * reach};
    compute->entry_count = 0;
    for (int cluster = 0; cluster < a->cluster_count; cluster++)
        search_cluster(&state, cluster, shift);
    for (int k = 0; k < INTERLEAVED && state.special_count > 0; k++)
        compute->near_specials[state.special_count + k] =
            (struct special_row){.row = inert_row(compute)};

    int touched = 0;
    for (int cluster = 0; cluster < b->cluster_count; cluster++) {
        compute->touched[touched] = (uint16_t)cluster;
        touched += workspace->touched[cluster] != 0;
        workspace->touched[cluster] = 0;
    }
    compute->touched_count = touched;
}

#endif

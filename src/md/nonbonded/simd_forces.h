/* The force kernel, once for every instruction set. See simd.h for what the including file defines.
 *
 * One row is a chain of about a hundred cycles, too long for the processor to overlap with the next
 * by itself. So each of three stages takes INTERLEAVED rows. If they are PIPELINED, a round of the
 * loop measures the next rows, finds the forces of the present ones, and adds up those of the last.
 * That pays unless the copies from stage to stage take the place of arithmetic. */
#ifndef MD_NONBONDED_SIMD_FORCES_H
#define MD_NONBONDED_SIMD_FORCES_H

#include "md/nonbonded/simd.h"
#include "md/nonbonded/simd_pairs.h"

/* One cluster of a at work. */
struct cluster_work {
    vector fields[CLUSTER_FIELDS];
    vector forces[3 * LANES]; /* the lanes of [axis * LANES + atom] sum to that atom's force */
    const struct nonbonded_compute *compute;
    int cluster;
    const float *partners;
    float *partner_forces;
    vector electrostatic, van_der_waals;
};

/* A row on its way through the stages. */
struct row_work {
    const float *own; /* the atom's lane of the first field */
    const vector *other;
    vector *on_own, *on_other;
    vector d[3], r2, force;
};

SIMD_INLINE void measure(struct cluster_work *work, size_t number, struct row_work *row)
{
    size_t lane = number % LANES, first = 3 * (number - lane);
    row->own = (const float *)work->fields + lane;
    row->other = (const vector *)(work->partners + 2 * first);
    row->on_own = work->forces + lane;
    row->on_other = (vector *)(work->partner_forces + first);
    EACH_AXIS (axis)
        row->d[axis] = splat(row->own[axis * LANES]) - row->other[axis];
    row->r2 = row->d[0] * row->d[0] + row->d[1] * row->d[1] + row->d[2] * row->d[2];
}

/* 12 a / r^12 = 12 epsilon (Rmin / r)^12 and 6 b / r^6 = 12 epsilon (Rmin / r)^6 */
SIMD_INLINE void mix(const struct row_work *row, struct pairs *pairs)
{
    vector radius = splat(row->own[FIELD_RADIUS * LANES]) + row->other[FIELD_RADIUS];
    vector ratio2 = radius * radius * pairs->inverse2, ratio6 = ratio2 * ratio2 * ratio2;
    pairs->weight = splat(row->own[FIELD_DEPTH * LANES]) * row->other[FIELD_DEPTH] * ratio6;
    pairs->repulsion = ratio6;
    pairs->dispersion = splat(1);
}

/* Lennard-Jones from the table, for a row with a pair that the mixing rule gets wrong. */
SIMD_INLINE void look_up(const struct cluster_work *work, const struct constants *constants,
                         unsigned row, struct pairs *pairs)
{
    const struct nonbonded_patch *a = work->compute->a, *b = work->compute->b;
    size_t own_type = a->types[work->cluster * LANES + row % LANES];
    const float *table =
        a->nonbonded->lennard_jones + 2 * own_type * a->nonbonded->system->lj_type_count;
    const uint16_t *types = b->types + (row - row % LANES);
    vector twelve = splat(0), six = splat(0);
    for (int lane = 0; lane < LANES; lane++) {
        twelve[lane] = table[2 * types[lane]];
        six[lane] = table[2 * types[lane] + 1];
    }
    vector inverse6 = pairs->inverse2 * pairs->inverse2 * (pairs->inverse2 * (1.0F / 64));
    pairs->weight = inverse6 * constants->depth_scale;
    pairs->repulsion = twelve * inverse6;
    pairs->dispersion = six;
}

/* special is read only if the variant is masked. */
SIMD_INLINE void find_force(struct cluster_work *work, const struct constants *constants,
                            struct variant variant, const struct special_row *special,
                            struct row_work *row)
{
    struct pairs pairs = {.r2 = row->r2};
    invert(pairs.r2, &pairs.inverse, &pairs.inverse2);
    /* Masking, unlike multiplying by 0, also clears the NaN of a lane that does not count. */
    lane_mask counts = less(pairs.r2, constants->cutoff2);
    if (variant.masked) {
        lane_mask interacting = mask_from_bits(special->interacting);
        pairs.inverse = keep(interacting, pairs.inverse);
        pairs.inverse2 = keep(interacting, pairs.inverse2);
        counts &= mask_from_bits(special->present);
    }
    struct term electric = coulomb(constants, variant, &pairs);
    if (variant.table)
        look_up(work, constants, special->row, &pairs);
    else
        mix(row, &pairs);
    struct term dispersive = lennard_jones(constants, variant, &pairs);

    vector charges = splat(row->own[FIELD_CHARGE * LANES]) * row->other[FIELD_CHARGE];
    row->force = keep(counts, pairs.weight * dispersive.force + charges * electric.force);
    if (variant.energy) {
        work->electrostatic += keep(counts, charges * electric.energy);
        work->van_der_waals += keep(counts, pairs.weight * dispersive.energy);
    }
}

SIMD_INLINE void measure_rows(struct cluster_work *work, struct variant variant, size_t first,
                              struct row_work rows[INTERLEAVED])
{
    const struct nonbonded_compute *compute = work->compute;
    EACH_ROW (u) {
        size_t k = first + u;
        measure(work, variant.masked ? compute->near_specials[k].row : compute->rows[k], &rows[u]);
    }
}

SIMD_INLINE void find_forces(struct cluster_work *work, const struct constants *constants,
                             struct variant variant, size_t first,
                             struct row_work rows[INTERLEAVED])
{
    EACH_ROW (u)
        find_force(work, constants, variant,
                   variant.masked ? &work->compute->near_specials[first + u] : NULL, &rows[u]);
}

SIMD_INLINE void add_forces(const struct row_work rows[INTERLEAVED])
{
    EACH_ROW (u)
        EACH_AXIS (axis) {
            rows[u].on_own[axis * LANES] += rows[u].force * rows[u].d[axis];
            rows[u].on_other[axis] -= rows[u].force * rows[u].d[axis];
        }
}

/* Measures INTERLEAVED rows beyond the end too, and the search sees to it that there are some. */
SIMD_INLINE void run_pipeline(struct cluster_work *work, const struct constants *constants,
                              struct variant variant, size_t first, size_t end)
{
    struct row_work last[INTERLEAVED], present[INTERLEAVED], next[INTERLEAVED];
    measure_rows(work, variant, first, present);
    EACH_ROW (u) {
        present[u].force = splat(0);
        last[u] = present[u];
    }
    for (size_t index = first; index < end; index += INTERLEAVED) {
        measure_rows(work, variant, index + INTERLEAVED, next);
        add_forces(last);
        find_forces(work, constants, variant, index, present);
        EACH_ROW (u) {
            last[u] = present[u];
            present[u] = next[u];
        }
    }
    add_forces(last);
}

SIMD_INLINE void run_rows(struct cluster_work *work, const struct constants *constants,
                          struct variant variant, size_t first, size_t end)
{
    if (PIPELINED && first < end) {
        run_pipeline(work, constants, variant, first, end);
        return;
    }
    for (size_t index = first; index < end; index += INTERLEAVED) {
        struct row_work rows[INTERLEAVED];
        measure_rows(work, variant, index, rows);
        find_forces(work, constants, variant, index, rows);
        add_forces(rows);
    }
}

SIMD_INLINE void run_list(const struct nonbonded_compute *compute, const double shift[3],
                          struct variant variant, vector *on_a, float *on_b,
                          struct nonbonded_sums *sums)
{
    struct constants constants;
    spread_constants(compute->a->nonbonded, &constants);
    struct cluster_work work = {
        .compute = compute, .partners = compute->b->clusters, .partner_forces = on_b};
    struct variant masked = variant, with_table = variant;
    masked.masked = with_table.masked = with_table.table = true;
    size_t plain = 0, special = 0;

    for (int index = 0; index < compute->entry_count; index++) {
        const struct list_entry *entry = &compute->entries[index];
        const vector *fields = (vector *)compute->a->clusters + entry->cluster * CLUSTER_FIELDS;
        work.cluster = entry->cluster;
        EACH_AXIS (axis)
            work.fields[axis] = fields[axis] + (float)shift[axis];
        work.fields[FIELD_CHARGE] = fields[FIELD_CHARGE] * constants.charge_scale;
        work.fields[FIELD_RADIUS] = fields[FIELD_RADIUS];
        work.fields[FIELD_DEPTH] = fields[FIELD_DEPTH] * constants.depth_scale;

        run_rows(&work, &constants, variant, plain, entry->plain_end);
        run_rows(&work, &constants, masked, special, entry->masked_end);
        run_rows(&work, &constants, with_table, entry->masked_end, entry->table_end);
        plain = entry->plain_end;
        special = entry->table_end;

        EACH_AXIS (axis) {
            on_a[3 * entry->cluster + axis] = sum_each(work.forces + axis * LANES);
            EACH_LANE (lane)
                work.forces[axis * LANES + lane] = splat(0);
        }
        if (variant.energy) {
            sums->electrostatic += sum_lanes(work.electrostatic);
            sums->van_der_waals += sum_lanes(work.van_der_waals);
            work.electrostatic = work.van_der_waals = splat(0);
        }
    }
}

/* Moves one cluster's forces from the workspace to its patch. The virial is the sum of position
 * times force over both patches, with the positions in one frame. */
SIMD_INLINE void hand_over(struct nonbonded_patch *patch, int cluster, vector *scratch,
                           const double shift[3], vector (*virial)[3])
{
    vector *from = scratch + 3 * cluster, *to = (vector *)patch->forces + 3 * cluster;
    const vector *position = (vector *)patch->clusters + CLUSTER_FIELDS * cluster;
    if (virial)
        EACH_AXIS (m)
            EACH_AXIS (n)
                virial[m][n] += (position[m] + (float)shift[m]) * from[n];
    EACH_AXIS (axis) {
        to[axis] += from[axis];
        from[axis] = splat(0);
    }
}

static SIMD_TARGET void hand_over_all(const struct nonbonded_compute *compute,
                                      const double shift[3], struct nonbonded_workspace *workspace,
                                      double (*virial)[3])
{
    static const double no_shift[3];
    vector lanes[3][3] = {0};
    patch_lock_forces(compute->a);
    for (int index = 0; index < compute->entry_count; index++)
        hand_over(compute->a, compute->entries[index].cluster, (vector *)workspace->forces[0],
                  shift, virial ? lanes : NULL);
    patch_unlock_forces(compute->a);
    patch_lock_forces(compute->b);
    for (int index = 0; index < compute->touched_count; index++)
        hand_over(compute->b, compute->touched[index], (vector *)workspace->forces[1], no_shift,
                  virial ? lanes : NULL);
    patch_unlock_forces(compute->b);
    /* The filling rows add zeros to the inert cluster, unless a coordinate is not finite. */
    EACH_AXIS (axis)
        ((vector *)workspace->forces[1])[3 * compute->b->cluster_count + axis] = splat(0);

    for (int m = 0; m < 3 && virial; m++)
        for (int n = 0; n < 3; n++)
            virial[m][n] += sum_lanes(lanes[m][n]);
}

static SIMD_TARGET void run(struct nonbonded_compute *compute, const double shift[3],
                            unsigned wants, struct nonbonded_workspace *workspace,
                            struct nonbonded_sums *sums)
{
    if (compute->entry_count == 0)
        return;
    const struct potential *potential = &compute->a->nonbonded->potential;
    vector *on_a = (vector *)workspace->forces[0];
    float *on_b = workspace->forces[1];

    /* Unrolled, this makes one copy of the loops for each variant, with no test left inside. */
    const int degrees[] = {EWALD_LOW_DEGREE, EWALD_HIGH_DEGREE, 0};
#pragma GCC unroll 12
    for (int index = 0; index < 12; index++) {
        struct variant variant = {degrees[index / 4], index & 1, index & 2, false, false};
        if (variant.ewald_degree == potential->ewald_degree &&
            variant.energy == !!(wants & NONBONDED_ENERGY) &&
            variant.force_switching == potential->force_switching) {
            run_list(compute, shift, variant, on_a, on_b, sums);
        }
    }
    hand_over_all(compute, shift, workspace, wants & NONBONDED_VIRIAL ? sums->virial : NULL);
}

#endif

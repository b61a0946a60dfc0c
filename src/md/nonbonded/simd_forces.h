/* The force kernel, once for every instruction set. See simd.h for what the including file defines.
 *
 * One row is a chain of about a hundred cycles, too long for the processor to overlap with the next
 * by itself. So each stage below handles INTERLEAVED rows before the next stage starts. */
#ifndef MD_NONBONDED_SIMD_FORCES_H
#define MD_NONBONDED_SIMD_FORCES_H

#include "md/nonbonded/simd.h"
#include "md/nonbonded/simd_pairs.h"

/* One cluster of a at work. */
struct cluster_work {
    vector fields[CLUSTER_FIELDS];
    vector forces[3][LANES]; /* the lanes of [axis][atom] sum to that atom's force */
    const struct nonbonded_compute *compute;
    int cluster;
    const float *partners;
    float *partner_forces;
    vector electrostatic, van_der_waals;
};

/* Lennard-Jones from the table, for a row with a pair that the mixing rule gets wrong. */
SIMD_INLINE void look_up(const struct cluster_work *work, unsigned row, vector inverse2,
                         vector *repulsion, vector *dispersion)
{
    const struct nonbonded_patch *a = work->compute->a, *b = work->compute->b;
    size_t own_type = a->types[work->cluster * LANES + row % LANES];
    const float *table =
        a->nonbonded->lennard_jones + 2 * own_type * a->nonbonded->system->lj_type_count;
    const uint16_t *types = b->types + (row - row % LANES);
    vector twelve = splat(0), six = splat(0), inverse6 = inverse2 * inverse2 * inverse2;
    for (int lane = 0; lane < LANES; lane++) {
        twelve[lane] = table[2 * types[lane]];
        six[lane] = table[2 * types[lane] + 1];
    }
    *repulsion = twelve * inverse6 * inverse6;
    *dispersion = six * inverse6;
}

SIMD_INLINE void run_rows(struct cluster_work *work, const struct constants *constants,
                          struct variant variant, const plain_row *plain,
                          const struct special_row *special)
{
    size_t lane[INTERLEAVED], first[INTERLEAVED];
    const float *own[INTERLEAVED];
    const vector *other[INTERLEAVED];
    vector d[3][INTERLEAVED];
    struct pairs pairs;

    EACH_ROW (u) {
        size_t row = variant.masked ? special[u].row : plain[u];
        lane[u] = row % LANES;
        first[u] = 3 * (row - lane[u]);
        own[u] = (const float *)work->fields + lane[u];
        other[u] = (const vector *)(work->partners + 2 * first[u]);
        EACH_AXIS (axis)
            d[axis][u] = splat(own[u][axis * LANES]) - other[u][axis];
        pairs.r2[u] = d[0][u] * d[0][u] + d[1][u] * d[1][u] + d[2][u] * d[2][u];
        invert(pairs.r2[u], &pairs.inverse[u], &pairs.inverse2[u]);
        if (variant.masked) {
            lane_mask interacting = mask_from_bits(special[u].interacting);
            pairs.inverse[u] = keep(interacting, pairs.inverse[u]);
            pairs.inverse2[u] = keep(interacting, pairs.inverse2[u]);
        }
    }
    coulomb(constants, variant, &pairs);
    EACH_ROW (u) {
        vector charges = splat(own[u][FIELD_CHARGE * LANES]) * other[u][FIELD_CHARGE];
        pairs.force[u] *= charges;
        if (variant.energy)
            pairs.electrostatic[u] *= charges;
    }
    EACH_ROW (u) {
        if (variant.table) {
            look_up(work, special[u].row, pairs.inverse2[u], &pairs.repulsion[u],
                    &pairs.dispersion[u]);
            continue;
        }
        /* 12 a / r^12 = 12 epsilon (Rmin / r)^12 and 6 b / r^6 = 12 epsilon (Rmin / r)^6 */
        vector radius = splat(own[u][FIELD_RADIUS * LANES]) + other[u][FIELD_RADIUS];
        vector ratio2 = radius * radius * pairs.inverse2[u], ratio6 = ratio2 * ratio2 * ratio2;
        pairs.dispersion[u] = splat(own[u][FIELD_DEPTH * LANES]) * other[u][FIELD_DEPTH] * ratio6;
        pairs.repulsion[u] = pairs.dispersion[u] * ratio6;
    }
    lennard_jones(constants, variant, &pairs);

    EACH_ROW (u) {
        /* Masking, unlike multiplying by 0, also clears the NaN of a lane that does not count. */
        lane_mask counts = less(pairs.r2[u], constants->cutoff2);
        if (variant.masked)
            counts &= mask_from_bits(special[u].present);
        if (variant.energy) {
            work->electrostatic += keep(counts, pairs.electrostatic[u]);
            work->van_der_waals += keep(counts, pairs.van_der_waals[u]);
        }
        vector force = keep(counts, pairs.force[u]);
        vector *on_other = (vector *)(work->partner_forces + first[u]);
        EACH_AXIS (axis) {
            work->forces[axis][lane[u]] += force * d[axis][u];
            on_other[axis] -= force * d[axis][u];
        }
    }
}

SIMD_INLINE void run_list(const struct nonbonded_compute *compute, const double shift[3],
                          struct variant variant, vector *on_a, float *on_b,
                          struct nonbonded_sums *sums)
{
    struct constants constants;
    spread_constants(&compute->a->nonbonded->potential, &constants);
    struct cluster_work work = {
        .compute = compute, .partners = compute->b->clusters, .partner_forces = on_b};
    struct variant masked = variant, with_table = variant;
    masked.masked = with_table.masked = with_table.table = true;
    const plain_row *plain = compute->rows;
    const struct special_row *special = compute->near_specials;

    for (int index = 0; index < compute->entry_count; index++) {
        const struct list_entry *entry = &compute->entries[index];
        const vector *fields = (vector *)compute->a->clusters + entry->cluster * CLUSTER_FIELDS;
        work.cluster = entry->cluster;
        EACH_AXIS (axis) {
            work.fields[axis] = fields[axis] + (float)shift[axis];
            work.fields[FIELD_CHARGE + axis] = fields[FIELD_CHARGE + axis];
        }

        for (const plain_row *end = compute->rows + entry->plain_end; plain < end;
             plain += INTERLEAVED)
            run_rows(&work, &constants, variant, plain, NULL);
        for (const struct special_row *end = compute->near_specials + entry->masked_end;
             special < end; special += INTERLEAVED)
            run_rows(&work, &constants, masked, NULL, special);
        for (const struct special_row *end = compute->near_specials + entry->table_end;
             special < end; special += INTERLEAVED)
            run_rows(&work, &constants, with_table, NULL, special);

        EACH_AXIS (axis) {
            on_a[3 * entry->cluster + axis] = sum_each(work.forces[axis]);
            EACH_LANE (lane)
                work.forces[axis][lane] = splat(0);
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

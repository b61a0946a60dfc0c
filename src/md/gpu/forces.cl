/* Short-range forces from a pair list, with a warp for each chunk.
 *
 * A lane takes one row at a time, and meets all of the cluster's atoms. It adds the force on the
 * row's atom to that atom's accumulators, and keeps those on the cluster until the chunk ends. So
 * each pair is computed once, and the lanes exchange nothing in the loop. */

#define CLUSTER_FORCES (3 * CLUSTER_ATOMS)

struct cluster {
    float4 positions[CLUSTER_ATOMS];
    unsigned table_rows[CLUSTER_ATOMS]; /* of Lennard-Jones factors */
    float4 shifts[WARP_LANES];          /* by link */
    int first_slots[WARP_LANES];
    unsigned votes;
};

/* totals has the forces on the cluster, then the sums. */
FUNCTION void interact(PARAMETERS, bool with_sums, int degree, bool force_switching,
                       GLOBAL const struct device_chunk *chunk, LOCAL const struct cluster *cluster,
                       unsigned fixed, float totals[CLUSTER_FORCES + SUM_COUNT])
{
    const struct potential *potential = &layout.potential;
    GLOBAL const float2 *factors = ARRAY(const float2, system, lennard_jones);
    float *sums = totals + CLUSTER_FORCES;
    int count = chunk->row_count;
    unsigned next = LANE < count ? chunk->rows[LANE] : 0;
#pragma unroll 1
    for (int index = LANE; index < count; index += WARP_LANES) {
        unsigned row = next;
        if (index + WARP_LANES < count)
            next = chunk->rows[index + WARP_LANES];
        int link = row >> ROW_LINK_SHIFT & (WARP_LANES - 1);
        int slot = cluster->first_slots[link] + (row >> ROW_SLOT_SHIFT);
        float4 other = ((GLOBAL const float4 *)slots)[slot], shift = cluster->shifts[link];
        other = FLOAT4(other.x + shift.x, other.y + shift.y, other.z + shift.z, other.w);
        unsigned type = ARRAY(const int2, slots, tags)[slot].y & ~TYPE_FIXED;
        /* Within the cluster, a pair belongs to the row of its later atom. */
        unsigned absent = (row & ROW_IN_CLUSTER ? ~0U << slot % CLUSTER_ATOMS : 0) |
                          (row & ROW_OMITS_FIXED ? fixed : 0);
        float back_x = 0, back_y = 0, back_z = 0;
#pragma unroll
        for (int k = 0; k < CLUSTER_ATOMS; k++) {
            float4 own = cluster->positions[k];
            float x = own.x - other.x, y = own.y - other.y, z = own.z - other.z;
            float r2 = x * x + y * y + z * z, charges = own.w * other.w;
            bool counts = r2 < potential->cutoff2 && !(absent >> k & 1);
            float inverse = row >> k & 1 ? 0.0f : INVERSE_ROOT(r2);
            float2 electric = coulomb(potential, degree, r2, inverse);
            float2 dispersive = lennard_jones(potential, force_switching,
                                              factors[cluster->table_rows[k] + type], r2, inverse);
            float force = counts ? charges * electric.x + dispersive.x : 0.0f;
            totals[3 * k] += force * x;
            totals[3 * k + 1] += force * y;
            totals[3 * k + 2] += force * z;
            back_x -= force * x;
            back_y -= force * y;
            back_z -= force * z;
            if (with_sums) {
                sums[0] += counts ? charges * electric.y : 0.0f;
                sums[1] += counts ? dispersive.y : 0.0f;
                sums[2] += force * x * x;
                sums[3] += force * y * y;
                sums[4] += force * z * z;
                sums[5] += force * x * y;
                sums[6] += force * x * z;
                sums[7] += force * y * z;
            }
        }
        accumulate(layout, accumulators, slot, 0, back_x);
        accumulate(layout, accumulators, slot, 1, back_y);
        accumulate(layout, accumulators, slot, 2, back_z);
    }
}

FUNCTION void compute_chunk(PARAMETERS, bool with_sums, LOCAL struct cluster *cluster,
                            LOCAL struct lane_values *values)
{
    GLOBAL const struct device_chunk *chunk =
        (layout.locality == LOCAL_WORK ? local_list : remote_list) + WARP;
    int first = chunk->cluster * CLUSTER_ATOMS;
    int type = ARRAY(const int2, slots, tags)[first + LANE % CLUSTER_ATOMS].y;
    if (LANE < CLUSTER_ATOMS) {
        cluster->positions[LANE] = ((GLOBAL const float4 *)slots)[first + LANE];
        cluster->table_rows[LANE] = (type & ~TYPE_FIXED) * layout.type_count;
    }
    /* The links have room for this after the last. */
    struct device_link link =
        ARRAY(const struct device_link, plan, links)[chunk->first_link + LANE];
    cluster->shifts[LANE] = FLOAT4(link.shift[0], link.shift[1], link.shift[2], 0.0f);
    cluster->first_slots[LANE] = link.first_slot;
    unsigned fixed = vote(&cluster->votes, type & TYPE_FIXED);
    SYNCHRONISE();

    float totals[CLUSTER_FORCES + SUM_COUNT];
#pragma unroll
    for (int k = 0; k < CLUSTER_FORCES + SUM_COUNT; k++)
        totals[k] = 0;
#define INTERACT(degree, force_switching)                                                          \
    interact(ARGUMENTS, with_sums, degree, force_switching, chunk, cluster, fixed, totals)
    /* Each call with constants becomes a loop of its own, with no test left inside. OpenCL compiles
     * when the run starts, and is told the one that it needs. */
#ifdef __CUDACC__
    bool force_switching = layout.potential.force_switching;
    if (layout.potential.ewald_degree == EWALD_LOW_DEGREE && !force_switching)
        INTERACT(EWALD_LOW_DEGREE, false);
    else if (layout.potential.ewald_degree == EWALD_LOW_DEGREE)
        INTERACT(EWALD_LOW_DEGREE, true);
    else if (layout.potential.ewald_degree == EWALD_HIGH_DEGREE)
        INTERACT(EWALD_HIGH_DEGREE, force_switching);
    else
        INTERACT(0, force_switching);
#else
    INTERACT(EWALD_DEGREE, FORCE_SWITCHING);
#endif

    int count = CLUSTER_FORCES + (with_sums ? SUM_COUNT : 0);
#pragma unroll
    for (int k = 0; k < CLUSTER_FORCES + SUM_COUNT; k++)
        if (k < count)
            offer(values + k, totals[k]);
    SYNCHRONISE();
    int slot = LANE < CLUSTER_FORCES ? first : chunk->sum_slot - CLUSTER_ATOMS;
    if (LANE < count)
        accumulate(layout, accumulators, slot + LANE / 3, LANE % 3, total(values + LANE));
}

KERNEL forces(PARAMETERS)
{
    SHARED struct cluster clusters[BLOCK_WARPS];
    SHARED struct lane_values values[BLOCK_WARPS][CLUSTER_FORCES];
    if (!IS_SPARE_WARP)
        compute_chunk(ARGUMENTS, false, clusters + WARP_IN_BLOCK, values[WARP_IN_BLOCK]);
}

KERNEL forces_and_sums(PARAMETERS)
{
    SHARED struct cluster clusters[BLOCK_WARPS];
    SHARED struct lane_values values[BLOCK_WARPS][CLUSTER_FORCES + SUM_COUNT];
    if (!IS_SPARE_WARP)
        compute_chunk(ARGUMENTS, true, clusters + WARP_IN_BLOCK, values[WARP_IN_BLOCK]);
}

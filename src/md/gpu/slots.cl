/* The slots' way in and out: positions from the host, and forces back to it.
 *
 * Forces and sums are added in fixed point, so the order of the warps does not change a bit. A term
 * that is too large for that, or is not a number, goes to a float beside it. */

/* Beyond any cutoff, in angstrom. */
#define FAR_AWAY 1e6f

/* An accumulator resolves 2^-24, and holds 2^17 terms of the largest size. */
#define FIXED_ONE 0x1p24f
#define LARGEST_FIXED_TERM 0x1p22f

FUNCTION void accumulate(const struct device_layout layout, GLOBAL float *accumulators, int slot,
                         int axis, float term)
{
    int index = axis * layout.slot_count + slot;
    if (!(fabs(term) < LARGEST_FIXED_TERM))
        add_float(ARRAY(float, accumulators, excess) + index, term);
    else if (term != 0)
        ADD_FIXED((GLOBAL fixed64 *)accumulators + index, term * FIXED_ONE);
}

/* A warp adds up values in one of these rows each. The padding keeps them in different banks. */
struct lane_values {
    float4 of_lanes[WARP_LANES / 4 + 1];
};

FUNCTION void offer(LOCAL struct lane_values *values, float value)
{
    ((LOCAL float *)values)[LANE] = value;
}

FUNCTION float total(LOCAL const struct lane_values *values)
{
    float sum = 0;
#pragma unroll
    for (int k = 0; k < WARP_LANES / 4; k++) {
        float4 four = values->of_lanes[k];
        sum += (four.x + four.y) + (four.z + four.w);
    }
    return sum;
}

/* A warp for each tile: joins the coordinates with the charges and types. */
KERNEL unpack(PARAMETERS)
{
    if (IS_SPARE_WARP)
        return;
    int slot = WARP * TILE_ATOMS + LANE;
    int2 tag;
    tag.x = ARRAY(const int, plan, atoms)[slot];
    tag.y = 0;
    float4 position = FLOAT4(FAR_AWAY, FAR_AWAY, FAR_AWAY, 0.0f);
    if (tag.x >= 0) {
        tag.y = ARRAY(const int, system, types)[tag.x];
        position = FLOAT4(input[3 * slot], input[3 * slot + 1], input[3 * slot + 2],
                          ARRAY(const float, system, charges)[tag.x]);
    }
    ((GLOBAL float4 *)slots)[slot] = position;
    ARRAY(int2, slots, tags)[slot] = tag;
}

/* A warp for each tile: turns the accumulators into the output, and clears them. */
KERNEL finish(PARAMETERS)
{
    if (IS_SPARE_WARP)
        return;
    int slot = WARP * TILE_ATOMS + LANE;
    GLOBAL fixed64 *fixed = (GLOBAL fixed64 *)accumulators;
    GLOBAL float *excess = ARRAY(float, accumulators, excess);
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        int index = axis * layout.slot_count + slot;
        output[3 * slot + axis] = (float)fixed[index] * (1 / FIXED_ONE) + excess[index];
        fixed[index] = 0;
        excess[index] = 0;
    }
}

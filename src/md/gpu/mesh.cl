/* PME's mesh, around the two Fourier transforms. The charges include the root of Coulomb's
 * constant. The grid is in C's order, and its waves are those with kz up to half the size. */

/* It resolves 2^-32 of a charge. */
#define CHARGE_ONE 0x1p32f

#define LARGEST_ORDER 8

/* An atom along one axis: the first point that it touches, and the B-spline and its slope there and
 * at the following ones. */
struct stencil {
    int point;
    float values[LARGEST_ORDER], slopes[LARGEST_ORDER];
};

/* M_n(u) = (u M_(n-1)(u) + (n - u) M_(n-1)(u - 1)) / (n - 1)
 * M_n'(u) = M_(n-1)(u) - M_(n-1)(u - 1) */
FUNCTION struct stencil place_atom(const struct device_layout layout, GLOBAL const int *plan,
                                   int order, int slot, float4 position, int axis)
{
    GLOBAL const struct device_anchor *anchor =
        ARRAY(const struct device_anchor, plan, anchors) +
        ARRAY(const int, plan, tile_patches)[slot / TILE_ATOMS];
    const float *across = layout.mesh.reciprocal[axis];
    int size = layout.mesh.size[axis];
    float along = anchor->rest[axis] +
                  size * (across[0] * position.x + across[1] * position.y + across[2] * position.z);
    along = fmin(fmax(along, -FAR_AWAY), FAR_AWAY); /* also what is not a number */
    float whole = floor(along), w = along - whole;

    struct stencil stencil;
    stencil.point = (anchor->point[axis] + (int)whole) % size;
    stencil.point += stencil.point < 0 ? size : 0;
    stencil.values[0] = 1;
#pragma unroll
    for (int n = 2; n <= LARGEST_ORDER; n++)
#pragma unroll
        for (int k = LARGEST_ORDER - 1; k >= 0; k--)
            if (n <= order && k < n) {
                float below = k > 0 ? stencil.values[k > 0 ? k - 1 : 0] : 0.0f;
                float here = k < n - 1 ? stencil.values[k] : 0.0f;
                stencil.slopes[k] = below - here;
                stencil.values[k] =
                    ((w + (n - 1 - k)) * below + ((k + 1) - w) * here) * (1.0f / (n - 1));
            }
    return stencil;
}

/* values[k], without the index that would move them out of registers. */
FUNCTION float pick(const float values[LARGEST_ORDER], int order, int k)
{
    float value = values[0];
#pragma unroll
    for (int each = 1; each < order; each++)
        value = each == k ? values[each] : value;
    return value;
}

/* No size is below the order. */
FUNCTION int wrap(int point, int size)
{
    return point < size ? point : point - size;
}

/* Each call with a constant order keeps the stencils in registers. */
#define FOR_THE_ORDER(function, ...)                                                               \
    switch (layout.mesh.order) {                                                                   \
    case 4:                                                                                        \
        function(ARGUMENTS, 4, __VA_ARGS__);                                                       \
        break;                                                                                     \
    case 5:                                                                                        \
        function(ARGUMENTS, 5, __VA_ARGS__);                                                       \
        break;                                                                                     \
    case 6:                                                                                        \
        function(ARGUMENTS, 6, __VA_ARGS__);                                                       \
        break;                                                                                     \
    case 7:                                                                                        \
        function(ARGUMENTS, 7, __VA_ARGS__);                                                       \
        break;                                                                                     \
    default:                                                                                       \
        function(ARGUMENTS, 8, __VA_ARGS__);                                                       \
    }

FUNCTION void spread_atom(PARAMETERS, int order, int slot, float4 position)
{
    const int *size = layout.mesh.size;
    struct stencil x = place_atom(layout, plan, order, slot, position, 0);
    struct stencil y = place_atom(layout, plan, order, slot, position, 1);
    struct stencil z = place_atom(layout, plan, order, slot, position, 2);
#pragma unroll 1
    for (int k = LANE % SPREAD_LANES; k < order; k += SPREAD_LANES) {
        float charge = pick(z.values, order, k) * position.w * CHARGE_ONE;
#pragma unroll 1
        for (int i = 0; i < order; i++) {
            GLOBAL fixed64 *plane = (GLOBAL fixed64 *)mesh + wrap(z.point + k, size[2]) +
                                    wrap(x.point + i, size[0]) * size[1] * size[2];
            float share = charge * pick(x.values, order, i);
#pragma unroll
            for (int j = 0; j < order; j++)
                ADD_FIXED(plane + wrap(y.point + j, size[1]) * size[2], share * y.values[j]);
        }
    }
}

/* An atom's lanes take neighbours along z, which memory then serves together. */
KERNEL spread(PARAMETERS)
{
    if (IS_SPARE_WARP)
        return;
    int slot = (WARP * WARP_LANES + LANE) / SPREAD_LANES;
    float4 position = ((GLOBAL const float4 *)slots)[slot];
    if (position.w != 0)
        FOR_THE_ORDER(spread_atom, slot, position)
}

/* Turns the charges into floats, and clears them. */
KERNEL make_real(PARAMETERS)
{
    const int *size = layout.mesh.size;
    GLOBAL fixed64 *charges = (GLOBAL fixed64 *)mesh;
    fixed64 values[LANE_WAVES];
    int first = WARP * LANE_WAVES * WARP_LANES + LANE, count = size[0] * size[1] * size[2];
#pragma unroll
    for (int k = 0; k < LANE_WAVES; k++)
        values[k] = first + k * WARP_LANES < count ? charges[first + k * WARP_LANES] : 0;
#pragma unroll
    for (int k = 0; k < LANE_WAVES; k++) {
        int point = first + k * WARP_LANES;
        if (point < count) {
            ARRAY(float, mesh, grid)[point] = (float)values[k] * (1 / CHARGE_ONE);
            charges[point] = 0;
        }
    }
}

/* E = sum of G |S|^2, with G = exp(-decay m^2) / (2 pi V m^2 |b|^2). The potential's wave is 2 G S,
 * and the virial is the sum of E(m) (1 - 2 (1 / m^2 + decay) m (x) m). */
FUNCTION void convolve_wave(PARAMETERS, int wave, float sums[SUM_COUNT])
{
    const int *size = layout.mesh.size;
    int depth = size[2] / 2 + 1;
    int index[3] = {wave / depth / size[1], wave / depth % size[1], wave % depth};
    GLOBAL const float *corrections = ARRAY(const float, system, corrections);
    float m[3] = {0, 0, 0}, factor = layout.mesh.scale;
#pragma unroll
    for (int edge = 0; edge < 3; edge++) {
        int frequency = 2 * index[edge] < size[edge] ? index[edge] : index[edge] - size[edge];
#pragma unroll
        for (int axis = 0; axis < 3; axis++)
            m[axis] += frequency * layout.mesh.reciprocal[edge][axis];
        factor *= corrections[index[edge]];
        corrections += size[edge];
    }
    float m2 = m[0] * m[0] + m[1] * m[1] + m[2] * m[2], inverse = wave ? 1 / m2 : 0.0f;
    factor *= exp(-layout.mesh.decay * m2) * inverse;

    float2 value = ARRAY(float2, mesh, waves)[wave];
    /* All but two planes stand for -m too. */
    float weight = index[2] == 0 || 2 * index[2] == size[2] ? 1 : 2;
    float energy = weight * factor * (value.x * value.x + value.y * value.y);
    float strain = 2 * energy * (inverse + layout.mesh.decay);
    sums[0] += energy;
    sums[2] += energy - strain * m[0] * m[0];
    sums[3] += energy - strain * m[1] * m[1];
    sums[4] += energy - strain * m[2] * m[2];
    sums[5] -= strain * m[0] * m[1];
    sums[6] -= strain * m[0] * m[2];
    sums[7] -= strain * m[1] * m[2];
    value.x *= 2 * factor;
    value.y *= 2 * factor;
    ARRAY(float2, mesh, waves)[wave] = value;
}

KERNEL convolve(PARAMETERS)
{
    SHARED struct lane_values values[BLOCK_WARPS][SUM_COUNT];
    const int *size = layout.mesh.size;
    float sums[SUM_COUNT] = {0};
#pragma unroll
    for (int k = 0; k < LANE_WAVES; k++) {
        int wave = (WARP * LANE_WAVES + k) * WARP_LANES + LANE;
        if (wave < size[0] * size[1] * (size[2] / 2 + 1))
            convolve_wave(ARGUMENTS, wave, sums);
    }
    if (!layout.with_sums)
        return;
#pragma unroll
    for (int k = 0; k < SUM_COUNT; k++)
        offer(values[WARP_IN_BLOCK] + k, sums[k]);
    SYNCHRONISE();
    if (LANE < SUM_COUNT)
        accumulate(layout, accumulators, layout.slot_count - TILE_ATOMS + LANE / 3, LANE % 3,
                   total(values[WARP_IN_BLOCK] + LANE));
}

/* Sets the potential's slope along each edge of the cell, for a step of one point. */
FUNCTION void gather_atom(PARAMETERS, int order, int slot, float4 position, float slope[3])
{
    const int *size = layout.mesh.size;
    struct stencil x = place_atom(layout, plan, order, slot, position, 0);
    struct stencil y = place_atom(layout, plan, order, slot, position, 1);
    struct stencil z = place_atom(layout, plan, order, slot, position, 2);
#pragma unroll 1
    for (int i = 0; i < order; i++) {
        GLOBAL const float *plane =
            ARRAY(const float, mesh, grid) + wrap(x.point + i, size[0]) * size[1] * size[2];
        float level = 0, along_y = 0, along_z = 0;
#pragma unroll 1
        for (int j = 0; j < order; j++) {
            int line = wrap(y.point + j, size[1]) * size[2];
            float value = 0, rise = 0;
#pragma unroll
            for (int k = 0; k < order; k++) {
                float potential = plane[line + wrap(z.point + k, size[2])];
                value += z.values[k] * potential;
                rise += z.slopes[k] * potential;
            }
            level += pick(y.values, order, j) * value;
            along_y += pick(y.slopes, order, j) * value;
            along_z += pick(y.values, order, j) * rise;
        }
        slope[0] += pick(x.slopes, order, i) * level;
        slope[1] += pick(x.values, order, i) * along_y;
        slope[2] += pick(x.values, order, i) * along_z;
    }
}

/* A warp for each tile. */
KERNEL gather(PARAMETERS)
{
    if (IS_SPARE_WARP)
        return;
    int slot = WARP * TILE_ATOMS + LANE;
    float4 position = ((GLOBAL const float4 *)slots)[slot];
    float slope[3] = {0, 0, 0};
    if (position.w != 0)
        FOR_THE_ORDER(gather_atom, slot, position, slope)
#pragma unroll
    for (int axis = 0; axis < 3; axis++) {
        float gradient = 0;
#pragma unroll
        for (int edge = 0; edge < 3; edge++)
            gradient += slope[edge] * layout.mesh.size[edge] * layout.mesh.reciprocal[edge][axis];
        ARRAY(float, output, mesh_forces)[3 * slot + axis] = -position.w * gradient;
    }
}

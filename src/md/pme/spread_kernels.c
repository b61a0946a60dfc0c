/* Spreading charges and gathering forces. A vector holds an atom's points along z: four for the
 * usual order 4, and eight, the last with weight 0, for the others. */
#include "md/lanes/lanes.h"
#include "md/pme/kernels.h"

/* Adding and taking away this much rounds a double to an integer. */
#define ROUNDER 0x1.8p52

/* Locates four atoms. Returns a bit for each that is outside the brick. */
LANES_INLINE int locate_four(const struct spreader *spreader, const struct vector *at,
                             const double *charges, struct pme_atom *pme_atoms, int32_t *corners)
{
    doubles4 x = {at[0].x, at[1].x, at[2].x, at[3].x}, y = {at[0].y, at[1].y, at[2].y, at[3].y};
    doubles4 z = {at[0].z, at[1].z, at[2].z, at[3].z};
    const int steps[3] = {spreader->plane_step, spreader->row_step, 1};
    floats4 fractions[3];
    unsigneds4 corner = {0};
    int outside = 0;
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        struct vector across = spreader->reciprocal[axis];
        doubles4 cells = (spreader->start[axis] - 0.5) + across.x * x + across.y * y + across.z * z;
        /* The factor keeps an atom on the very end of the cell short of the grid's end. */
        doubles4 points = ((cells - ((cells + ROUNDER) - ROUNDER)) + 0.5) *
                          (spreader->grid[axis] * (1 - 0x1p-50));
        outside |= doubles_beyond(points, doubles_all(spreader->span[axis]));
        ints4 point = __builtin_convertvector(points, ints4);
        fractions[axis] =
            __builtin_convertvector(points - __builtin_convertvector(point, doubles4), floats4);
        corner += (unsigneds4)point * (uint32_t)steps[axis];
    }
    doubles4 charge;
    memcpy(&charge, charges, sizeof charge);
    floats4 q = __builtin_convertvector(charge, floats4);
    floats4 low = SHUFFLE4(fractions[0], fractions[1], 0, 4, 1, 5),
            low_q = SHUFFLE4(fractions[2], q, 0, 4, 1, 5);
    floats4 top = SHUFFLE4(fractions[0], fractions[1], 2, 6, 3, 7),
            top_q = SHUFFLE4(fractions[2], q, 2, 6, 3, 7);
    FLOATS4_AT(&pme_atoms[0]) = SHUFFLE4(low, low_q, 0, 1, 4, 5);
    FLOATS4_AT(&pme_atoms[1]) = SHUFFLE4(low, low_q, 2, 3, 6, 7);
    FLOATS4_AT(&pme_atoms[2]) = SHUFFLE4(top, top_q, 0, 1, 4, 5);
    FLOATS4_AT(&pme_atoms[3]) = SHUFFLE4(top, top_q, 2, 3, 6, 7);
    *(unsigneds4 *)corners = corner;
    return outside;
}

static int locate(struct spreader *shared, int chunk, const struct vector *positions,
                  const double *charges)
{
    /* A copy, so that the compiler knows that no store changes it. */
    const struct spreader spreader = *shared;
    int first = chunk * PME_CHUNK, lost = -1;
    int end = first + PME_CHUNK < spreader.count ? first + PME_CHUNK : spreader.count;
    for (int i = first; i < end; i += 4) {
        const struct vector *at = positions + i;
        const double *charge = charges + i;
        struct vector last_positions[4];
        double last_charges[4];
        if (end - i < 4) {
            for (int lane = 0; lane < 4; lane++) {
                last_positions[lane] = at[i + lane < end ? lane : 0];
                last_charges[lane] = charge[i + lane < end ? lane : 0];
            }
            at = last_positions;
            charge = last_charges;
        }
        int outside =
            locate_four(&spreader, at, charge, spreader.pme_atoms + i, spreader.corners + i);
        for (; outside; outside &= outside - 1) {
            int atom = i + __builtin_ctz(outside);
            spreader.pme_atoms[atom] = (struct pme_atom){0};
            spreader.corners[atom] = 0;
            lost = lost < 0 ? atom : lost;
        }
    }

    int32_t lowest = INT32_MAX, highest = 0;
    for (int i = first; i < end; i++) {
        lowest = spreader.corners[i] < lowest ? spreader.corners[i] : lowest;
        highest = spreader.corners[i] > highest ? spreader.corners[i] : highest;
    }
    spreader.reaches[chunk] = (struct reach){lowest, highest};
    return lost;
}

/* The cubic B-spline at the four points along x and y, or twice along z, and its derivative. */
LANES_INLINE floats8 cubic(floats8 w)
{
    const floats8 c0 = {1, 4, 1, 0, 1, 4, 1, 0}, c1 = {-3, 0, 3, 0, -3, 0, 3, 0};
    const floats8 c2 = {3, -6, 3, 0, 3, -6, 3, 0}, c3 = {-1, 3, -3, 1, -1, 3, -3, 1};
    return ((c3 / 6 * w + c2 / 6) * w + c1 / 6) * w + c0 / 6;
}

LANES_INLINE floats8 cubic_slope(floats8 w)
{
    const floats8 c0 = {-1, 0, 1, 0, -1, 0, 1, 0}, c1 = {1, -2, 1, 0, 1, -2, 1, 0};
    const floats8 c2 = {-1, 3, -3, 1, -1, 3, -3, 1};
    return (c2 / 2 * w + c1) * w + c0 / 2;
}

LANES_INLINE floats8 fractions_across(const struct pme_atom *pme_atom)
{
    floats8 twice = floats_join(FLOATS4_AT(pme_atom), FLOATS4_AT(pme_atom));
    return SHUFFLE8(twice, twice, 0, 0, 0, 0, 5, 5, 5, 5);
}

LANES_INLINE floats8 polynomial(const float factors[][PME_MAX_ORDER], int count, float w)
{
    floats8 sum = FLOATS8_AT(factors[count - 1]);
    for (int n = count - 2; n >= 0; n--)
        sum = sum * w + FLOATS8_AT(factors[n]);
    return sum;
}

/* The floats of the brick that one thread may write. */
struct owned_range {
    int32_t first, end;
};

LANES_INLINE bool inside(struct owned_range own, int32_t point)
{
    return (uint32_t)(point - own.first) < (uint32_t)(own.end - own.first);
}

/* Weights go through memory, where a broadcast costs only a load. */
LANES_INLINE void spread_cubic(const struct spreader *spreader, int count, const int32_t atoms[],
                               struct owned_range own, bool clipped)
{
    _Alignas(32) float across[PME_CHUNK][8];
    floats4 along[PME_CHUNK];
    for (int i = 0; i < count; i++) {
        const struct pme_atom *pme_atom = &spreader->pme_atoms[atoms[i]];
        FLOATS8_AT(across[i]) = cubic(fractions_across(pme_atom));
        along[i] = floats_low(cubic(floats_all(pme_atom->fraction[2]))) * pme_atom->charge;
    }

    float *brick = spreader->brick;
    const int32_t *corners = spreader->corners;
    ptrdiff_t row_step = spreader->row_step, plane_step = spreader->plane_step;
    for (int i = 0; i < count; i++) {
        const float *weights = across[i];
        floats4 rows[4] = {weights[4] * along[i], weights[5] * along[i], weights[6] * along[i],
                           weights[7] * along[i]};
        ptrdiff_t corner = corners[atoms[i]];
        UNROLLED
        for (int x = 0; x < 4; x++, corner += plane_step) {
            if (clipped && !inside(own, corner))
                continue;
            float weight = weights[x];
            UNROLLED
            for (int y = 0; y < 4; y++)
                FLOATS4_AT(brick + corner + y * row_step) += weight * rows[y];
        }
    }
}

static void spread_any_order(const struct spreader *spreader, int count, const int32_t atoms[],
                             struct owned_range own)
{
    int order = spreader->order;
    ptrdiff_t row_step = spreader->row_step;
    for (int i = 0; i < count; i++) {
        const struct pme_atom *pme_atom = &spreader->pme_atoms[atoms[i]];
        floats8 by_x =
            polynomial(spreader->splines, order, pme_atom->fraction[0]) * pme_atom->charge;
        floats8 by_y = polynomial(spreader->splines, order, pme_atom->fraction[1]);
        floats8 by_z = polynomial(spreader->splines, order, pme_atom->fraction[2]);
        int32_t corner = spreader->corners[atoms[i]];
        for (int x = 0; x < order; x++, corner += spreader->plane_step) {
            if (!inside(own, corner))
                continue;
            floats8 row = by_x[x] * by_z;
            float *plane = spreader->brick + corner;
            for (int y = 0; y < order; y++)
                FLOATS8_AT(plane + y * row_step) += by_y[y] * row;
        }
    }
}

/* Neighbours in the array are in one molecule and overlap on the grid, and a load that partly
 * overlaps a recent store stalls. So a chunk is taken in several strided passes. */
#define SPREAD_PASSES 3

static void spread(const struct spreader *spreader, int first, int end)
{
    struct owned_range own = {first * spreader->plane_step, end * spreader->plane_step};
    int32_t depth = (spreader->order - 1) * spreader->plane_step;
    struct owned_range touching = {own.first - depth, own.end};
    memset(spreader->brick + own.first, 0, (own.end - own.first) * sizeof(float));

    for (int start = 0; start < spreader->count; start += PME_CHUNK) {
        struct reach reach = spreader->reaches[start / PME_CHUNK];
        if (reach.highest < touching.first || reach.lowest >= touching.end)
            continue;
        int32_t atoms[PME_CHUNK + 1] = {0};
        int count = 0,
            stop = start + PME_CHUNK < spreader->count ? start + PME_CHUNK : spreader->count;
        for (int pass = 0; pass < SPREAD_PASSES; pass++)
            for (int atom = start + pass; atom < stop; atom += SPREAD_PASSES) {
                atoms[count] = atom;
                count += inside(touching, spreader->corners[atom]);
            }

        if (spreader->order != 4)
            spread_any_order(spreader, count, atoms, own);
        else if (reach.lowest >= own.first && reach.highest + depth < own.end)
            spread_cubic(spreader, count, atoms, own, false);
        else
            spread_cubic(spreader, count, atoms, own, true);
    }
}

/* The sums of the lanes of x, y and z, in the first three lanes. */
LANES_INLINE floats4 sum_each(floats8 x, floats8 y, floats8 z)
{
    floats8 xy =
        SHUFFLE8(x, y, 0, 8, 1, 9, 4, 12, 5, 13) + SHUFFLE8(x, y, 2, 10, 3, 11, 6, 14, 7, 15);
    floats8 zz = z + SHUFFLE8(z, z, 2, 3, 0, 1, 6, 7, 4, 5);
    floats8 all =
        SHUFFLE8(xy, zz, 0, 1, 8, 8, 4, 5, 12, 12) + SHUFFLE8(xy, zz, 2, 3, 9, 9, 6, 7, 13, 13);
    return floats_low(all) + floats_high(all);
}

/* These give the gradient of the potential along the grid's axes, times the charge. */
static void gradients_cubic(const struct spreader *spreader, int first, int count,
                            floats4 gradients[])
{
    /* In three short loops, more atoms' loads are under way at once than in a long one. */
    _Alignas(32) float across[PME_CHUNK][2][8];
    floats8 columns[PME_CHUNK][3];
    const struct pme_atom *pme_atoms = spreader->pme_atoms + first;
    for (int i = 0; i < count; i++) {
        FLOATS8_AT(across[i][0]) = cubic(fractions_across(&pme_atoms[i]));
        FLOATS8_AT(across[i][1]) = cubic_slope(fractions_across(&pme_atoms[i]));
    }

    const float *brick = spreader->brick;
    const int32_t *corners = spreader->corners + first;
    ptrdiff_t row_step = spreader->row_step, plane_step = spreader->plane_step;
    for (int i = 0; i < count; i++) {
        const float *weights = across[i][0], *slopes = across[i][1], *plane = brick + corners[i];
        /* Summed over x; each vector has two neighbouring y. */
        floats8 level[2] = {0}, rise[2] = {0};
        UNROLLED
        for (int x = 0; x < 4; x++, plane += plane_step) {
            UNROLLED
            for (int half = 0; half < 2; half++) {
                const float *row = plane + 2 * half * row_step;
                floats8 values = floats_join(FLOATS4_AT(row), FLOATS4_AT(row + row_step));
                level[half] = x == 0 ? weights[x] * values : level[half] + weights[x] * values;
                rise[half] = x == 0 ? slopes[x] * values : rise[half] + slopes[x] * values;
            }
        }
        floats8 y = floats_join(FLOATS4_AT(weights + 4), FLOATS4_AT(weights + 4));
        floats8 dy = floats_join(FLOATS4_AT(slopes + 4), FLOATS4_AT(slopes + 4));
        floats8 y01 = SHUFFLE8(y, y, 0, 0, 0, 0, 5, 5, 5, 5);
        floats8 y23 = SHUFFLE8(y, y, 2, 2, 2, 2, 7, 7, 7, 7);
        columns[i][0] = rise[0] * y01 + rise[1] * y23;
        columns[i][1] = level[0] * SHUFFLE8(dy, dy, 0, 0, 0, 0, 5, 5, 5, 5) +
                        level[1] * SHUFFLE8(dy, dy, 2, 2, 2, 2, 7, 7, 7, 7);
        columns[i][2] = level[0] * y01 + level[1] * y23;
    }

    for (int i = 0; i < count; i++) {
        floats8 w = floats_all(pme_atoms[i].fraction[2]), z = cubic(w);
        gradients[i] = pme_atoms[i].charge * sum_each(columns[i][0] * z, columns[i][1] * z,
                                                      columns[i][2] * cubic_slope(w));
    }
}

static void gradients_any_order(const struct spreader *spreader, int first, int count,
                                floats4 gradients[])
{
    int order = spreader->order;
    for (int i = 0; i < count; i++) {
        const struct pme_atom *pme_atom = &spreader->pme_atoms[first + i];
        floats8 weights[3], slopes[3], sums[3] = {0};
        for (int axis = 0; axis < 3; axis++) {
            weights[axis] = polynomial(spreader->splines, order, pme_atom->fraction[axis]);
            slopes[axis] = polynomial(spreader->slopes, order - 1, pme_atom->fraction[axis]);
        }
        const float *plane = spreader->brick + spreader->corners[first + i];
        for (int x = 0; x < order; x++, plane += spreader->plane_step) {
            floats8 level = {0}, rise = {0};
            for (int y = 0; y < order; y++) {
                floats8 values = FLOATS8_AT(plane + (ptrdiff_t)y * spreader->row_step);
                level += weights[1][y] * values;
                rise += slopes[1][y] * values;
            }
            sums[0] += slopes[0][x] * level;
            sums[1] += weights[0][x] * rise;
            sums[2] += weights[0][x] * level;
        }
        gradients[i] = pme_atom->charge *
                       sum_each(sums[0] * weights[2], sums[1] * weights[2], sums[2] * slopes[2]);
    }
}

static void gather(const struct spreader *spreader, int first, int count, double weight,
                   struct vector *forces)
{
    floats4 pull[3];
    for (int axis = 0; axis < 3; axis++) {
        struct vector v = vector_scale(-weight * spreader->grid[axis], spreader->reciprocal[axis]);
        pull[axis] = (floats4){(float)v.x, (float)v.y, (float)v.z};
    }
    for (int end = first + count; first < end; first += PME_CHUNK) {
        floats4 gradients[PME_CHUNK];
        count = end - first < PME_CHUNK ? end - first : PME_CHUNK;
        for (int i = 0; i < count; i += 2)
            __builtin_prefetch(&forces[first + i], 1);
        if (spreader->order == 4)
            gradients_cubic(spreader, first, count, gradients);
        else
            gradients_any_order(spreader, first, count, gradients);
        for (int i = 0; i < count; i++) {
            const float *g = (const float *)&gradients[i];
            doubles4 force =
                __builtin_convertvector(g[0] * pull[0] + g[1] * pull[1] + g[2] * pull[2], doubles4);
            DOUBLES2_AT(&forces[first + i]) += (doubles2)floats_low((floats8)force);
            forces[first + i].z += force[2];
        }
    }
}

const struct spread_kernels LANES_NAME(spread_kernels) = {
    .locate = locate,
    .spread = spread,
    .gather = gather,
};

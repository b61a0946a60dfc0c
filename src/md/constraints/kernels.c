/* SETTLE for water, and SHAKE and RATTLE for stars, on GROUP_LANES groups at once. */
#include "md/constraints/triples.h"

/* The rigid triangle about its centre of mass: the oxygen is at (0, above) and the hydrogens at
 * (-aside, -below) and (aside, -below). */
struct triangle {
    double above, below, aside;
    double share; /* a hydrogen's part of the mass */
};

/* Miyamoto and Kollman, J. Comput. Chem. 13, 952. Takes the bonds from the oxygen to hydrogens b
 * and c, in the reference (0) and before the correction (1), and gives the hydrogens'
 * displacements. They are not numbers if there is no solution.
 *
 * The constraint forces lie in the reference's plane, so heights above it do not change: they fix
 * the tilts phi and psi. The forces exert no torque, which fixes the turn theta in the plane. */
LANES_INLINE void settle(struct triangle shape, struct triple b0, struct triple c0,
                         struct triple bond_b, struct triple bond_c, struct triple moves[2])
{
    struct triple a1 = triple_scale(doubles_all(-shape.share), triple_add(bond_b, bond_c));
    struct triple b1 = triple_add(a1, bond_b), c1 = triple_add(a1, bond_c);

    struct triple z = triple_cross(b0, c0), x = triple_cross(a1, z);
    doubles4 x_length = doubles_root(triple_dot(x, x)), z_length = doubles_root(triple_dot(z, z));
    doubles4 inverse = 1 / (x_length * z_length);
    x = triple_scale(inverse * z_length, x);
    z = triple_scale(inverse * x_length, z);
    struct triple y = triple_cross(z, x);

    doubles4 sin_phi = triple_dot(z, a1) * (1 / shape.above);
    doubles4 cos_phi = doubles_root(1 - sin_phi * sin_phi);
    doubles4 lift = 0.5 * triple_dot(z, triple_subtract(b1, c1)) / cos_phi; /* aside sin(psi) */
    doubles4 xb2 = -doubles_root(shape.aside * shape.aside - lift * lift);
    doubles4 yb2 = -shape.below * cos_phi - lift * sin_phi;
    doubles4 yc2 = -shape.below * cos_phi + lift * sin_phi;

    doubles4 xb0 = triple_dot(x, b0), yb0 = triple_dot(y, b0);
    doubles4 xc0 = triple_dot(x, c0), yc0 = triple_dot(y, c0);
    doubles4 xb1 = triple_dot(x, b1), yb1 = triple_dot(y, b1);
    doubles4 xc1 = triple_dot(x, c1), yc1 = triple_dot(y, c1);

    /* alpha sin(theta) + beta cos(theta) = gamma */
    doubles4 alpha = xb2 * (xb0 - xc0) + yb0 * yb2 + yc0 * yc2;
    doubles4 beta = xb2 * (yc0 - yb0) + xb0 * yb2 + xc0 * yc2;
    doubles4 gamma = xb0 * yb1 - xb1 * yb0 + xc0 * yc1 - xc1 * yc0;
    doubles4 square = alpha * alpha + beta * beta, scale = 1 / square;
    doubles4 root = doubles_root(square - gamma * gamma);
    doubles4 sine = (alpha * gamma - beta * root) * scale;
    doubles4 cosine = (beta * gamma + alpha * root) * scale;

    moves[0] = triple_add_scaled(triple_scale(xb2 * cosine - yb2 * sine - xb1, x),
                                 xb2 * sine + yb2 * cosine - yb1, y);
    moves[1] = triple_add_scaled(triple_scale(-xb2 * cosine - yc2 * sine - xc1, x),
                                 yc2 * cosine - xb2 * sine - yc1, y);
}

static int settle_positions(const struct waters *waters, const struct correction *correction)
{
    const struct water_model *model = &waters->model;
    double share = model->hydrogen_mass / (model->oxygen_mass + 2 * model->hydrogen_mass);
    double height = sqrt(model->bond * model->bond - model->span * model->span / 4);
    struct triangle shape = {2 * share * height, (1 - 2 * share) * height, model->span / 2, share};
    doubles4 recoil = doubles_all(-model->hydrogen_mass / model->oxygen_mass);
    doubles4 rate = doubles_all(correction->rate);
    const struct vector *reference = correction->reference;
    struct vector *positions = correction->positions, *velocities = correction->velocities;

    const struct water_batch *batch = waters->batches;
    for (int left = waters->count; left > 0; left -= GROUP_LANES, batch++) {
        const int32_t *a = batch->atoms[0], *b = batch->atoms[1], *c = batch->atoms[2];
        struct triple a0 = triple_load(reference, a);
        struct triple b0 = triple_subtract(triple_load(reference, b), a0);
        struct triple c0 = triple_subtract(triple_load(reference, c), a0);
        struct triple a1 = triple_load(positions, a), b1 = triple_load(positions, b);
        struct triple c1 = triple_load(positions, c), moves[2];
        settle(shape, b0, c0, triple_subtract(b1, a1), triple_subtract(c1, a1), moves);

        struct triple both = triple_add(moves[0], moves[1]);
        int failed = doubles_beyond(both.x, doubles_all(INFINITY));
        if (failed)
            return a[__builtin_ctz(failed)];
        triple_store(positions, a, triple_add_scaled(a1, recoil, both));
        triple_store(positions, b, triple_add(b1, moves[0]));
        triple_store(positions, c, triple_add(c1, moves[1]));
        if (velocities) {
            triple_push(velocities, a, rate * recoil, both);
            triple_push(velocities, b, rate, moves[0]);
            triple_push(velocities, c, rate, moves[1]);
        }
    }
    return -1;
}

/* Replaces `values` by the solution of a system of up to three equations, by Cramer's rule. */
LANES_INLINE void solve(int size, doubles4 m[3][3], doubles4 values[3])
{
    if (size == 1) {
        values[0] /= m[0][0];
    } else if (size == 2) {
        doubles4 scale = 1 / (m[0][0] * m[1][1] - m[0][1] * m[1][0]);
        doubles4 first = (m[1][1] * values[0] - m[0][1] * values[1]) * scale;
        values[1] = (m[0][0] * values[1] - m[1][0] * values[0]) * scale;
        values[0] = first;
    } else {
        struct triple a = {m[0][0], m[0][1], m[0][2]}, b = {m[1][0], m[1][1], m[1][2]};
        struct triple c = {m[2][0], m[2][1], m[2][2]}, across = triple_cross(b, c);
        struct triple x = triple_scale(values[0], across);
        x = triple_add_scaled(x, values[1], triple_cross(c, a));
        x = triple_add_scaled(x, values[2], triple_cross(a, b));
        x = triple_scale(1 / triple_dot(a, across), x);
        values[0] = x.x;
        values[1] = x.y;
        values[2] = x.z;
    }
}

/* Impulses lambda along a-b, a-c and b-c stop the three distances from changing. Their equations
 * have the same matrix for every rigid water, so it is inverted once. */
static void settle_velocities(const struct waters *waters, const struct vector *positions,
                              struct vector *velocities)
{
    const struct water_model *model = &waters->model;
    doubles4 heavy = doubles_all(1 / model->oxygen_mass);
    doubles4 light = doubles_all(1 / model->hydrogen_mass);
    double bond_square = model->bond * model->bond, half = model->span * model->span / 2;
    doubles4 own = (heavy + light) * bond_square, shared = heavy * (bond_square - half);
    doubles4 matrix[3][3] = {{own, shared, light * half},
                             {shared, own, light * half},
                             {light * half, light * half, 4 * light * half}};
    doubles4 inverse[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    solve(3, matrix, inverse);

    const struct water_batch *batch = waters->batches;
    for (int left = waters->count; left > 0; left -= GROUP_LANES, batch++) {
        const int32_t *a = batch->atoms[0], *b = batch->atoms[1], *c = batch->atoms[2];
        struct triple oxygen = triple_load(positions, a);
        struct triple ab = triple_subtract(oxygen, triple_load(positions, b));
        struct triple ac = triple_subtract(oxygen, triple_load(positions, c));
        struct triple bc = triple_subtract(ac, ab);
        struct triple va = triple_load(velocities, a), vb = triple_load(velocities, b);
        struct triple vc = triple_load(velocities, c);
        doubles4 closing[3] = {triple_dot(ab, triple_subtract(vb, va)),
                               triple_dot(ac, triple_subtract(vc, va)),
                               triple_dot(bc, triple_subtract(vc, vb))};
        doubles4 lambda[3];
        UNROLLED
        for (int k = 0; k < 3; k++)
            lambda[k] = inverse[k][0] * closing[0] + inverse[k][1] * closing[1] +
                        inverse[k][2] * closing[2];

        struct triple between = triple_scale(lambda[2], bc);
        struct triple on_b = triple_add_scaled(between, -lambda[0], ab);
        struct triple off_c = triple_add_scaled(between, lambda[1], ac);
        triple_store(velocities, a, triple_add_scaled(va, heavy, triple_subtract(off_c, on_b)));
        triple_store(velocities, b, triple_add_scaled(vb, light, on_b));
        triple_store(velocities, c, triple_add_scaled(vc, -light, off_c));
    }
}

LANES_INLINE doubles4 inverse_mass(const struct star_batch *batch, int member)
{
    return *(const doubles4 *)batch->inverse_mass[member];
}

/* The parent's value less each hydrogen's. */
LANES_INLINE void load_arms(int arms, const struct star_batch *batch, const struct vector *values,
                            struct triple differences[])
{
    struct triple parent = triple_load(values, batch->atoms[0]);
    UNROLLED
    for (int k = 0; k < arms; k++)
        differences[k] = triple_subtract(parent, triple_load(values, batch->atoms[k + 1]));
}

/* Replaces `values` by the multipliers of impulses along r that change each s[k] . (arm k) by
 * values[k]. */
LANES_INLINE void solve_arms(int arms, const struct star_batch *batch, const struct triple s[],
                             const struct triple r[], doubles4 values[3])
{
    doubles4 matrix[3][3], parent = inverse_mass(batch, 0);
    UNROLLED
    for (int k = 0; k < arms; k++) {
        UNROLLED
        for (int j = 0; j < arms; j++)
            matrix[k][j] = triple_dot(s[k], r[j]) * parent;
        matrix[k][k] += triple_dot(s[k], r[k]) * inverse_mass(batch, k + 1);
    }
    solve(arms, matrix, values);
}

LANES_INLINE struct triple total_impulse(int arms, const struct triple r[], const doubles4 lambda[])
{
    struct triple total = triple_scale(lambda[0], r[0]);
    UNROLLED
    for (int k = 1; k < arms; k++)
        total = triple_add_scaled(total, lambda[k], r[k]);
    return total;
}

LANES_INLINE void push_arms(int arms, const struct star_batch *batch, const struct triple r[],
                            const doubles4 lambda[], double scale, struct vector *values)
{
    triple_push(values, batch->atoms[0], scale * inverse_mass(batch, 0),
                total_impulse(arms, r, lambda));
    UNROLLED
    for (int k = 0; k < arms; k++)
        triple_push(values, batch->atoms[k + 1], -scale * lambda[k] * inverse_mass(batch, k + 1),
                    r[k]);
}

/* Newton's method on all of a star's lengths at once, which takes about three iterations. Returns
 * a bit for each lane that has not converged. */
LANES_INLINE int shake_batch(int arms, const struct star_batch *batch,
                             const struct correction *correction, const struct triple r[],
                             doubles4 lambda[])
{
    struct triple s[STAR_MAX_ARMS];
    load_arms(arms, batch, correction->positions, s);
    for (int iteration = 0;; iteration++) {
        doubles4 step[3];
        int loose = 0;
        UNROLLED
        for (int k = 0; k < arms; k++) {
            doubles4 length = *(const doubles4 *)batch->length[k];
            step[k] = 0.5 * (length * length - triple_dot(s[k], s[k]));
            loose |= doubles_beyond(step[k], length * correction->tolerance);
        }
        if (!loose || iteration == correction->iterations)
            return loose;

        solve_arms(arms, batch, s, r, step);
        struct triple parent = triple_scale(inverse_mass(batch, 0), total_impulse(arms, r, step));
        UNROLLED
        for (int k = 0; k < arms; k++) {
            lambda[k] += step[k];
            s[k] = triple_add_scaled(triple_add(s[k], parent), step[k] * inverse_mass(batch, k + 1),
                                     r[k]);
        }
    }
}

LANES_INLINE int shake_stars(int arms, const struct stars *stars,
                             const struct correction *correction)
{
    const struct star_batch *batch = stars->batches;
    for (int left = stars->count; left > 0; left -= GROUP_LANES, batch++) {
        struct triple r[STAR_MAX_ARMS];
        doubles4 lambda[STAR_MAX_ARMS] = {0};
        load_arms(arms, batch, correction->reference, r);
        int loose = shake_batch(arms, batch, correction, r, lambda);
        if (loose && correction->must_converge)
            return batch->atoms[0][__builtin_ctz(loose)];
        push_arms(arms, batch, r, lambda, 1, correction->positions);
        if (correction->velocities)
            push_arms(arms, batch, r, lambda, correction->rate, correction->velocities);
    }
    return -1;
}

static int shake(const struct stars *stars, const struct correction *correction)
{
    return stars->arms == 1   ? shake_stars(1, stars, correction)
           : stars->arms == 2 ? shake_stars(2, stars, correction)
                              : shake_stars(3, stars, correction);
}

LANES_INLINE void rattle_stars(int arms, const struct stars *stars, const struct vector *positions,
                               struct vector *velocities)
{
    const struct star_batch *batch = stars->batches;
    for (int left = stars->count; left > 0; left -= GROUP_LANES, batch++) {
        struct triple r[STAR_MAX_ARMS], v[STAR_MAX_ARMS];
        doubles4 lambda[3];
        load_arms(arms, batch, positions, r);
        load_arms(arms, batch, velocities, v);
        UNROLLED
        for (int k = 0; k < arms; k++)
            lambda[k] = -triple_dot(r[k], v[k]);
        solve_arms(arms, batch, r, r, lambda);
        push_arms(arms, batch, r, lambda, 1, velocities);
    }
}

static void rattle(const struct stars *stars, const struct vector *positions,
                   struct vector *velocities)
{
    if (stars->arms == 1)
        rattle_stars(1, stars, positions, velocities);
    else if (stars->arms == 2)
        rattle_stars(2, stars, positions, velocities);
    else
        rattle_stars(3, stars, positions, velocities);
}

const struct constraint_kernels LANES_NAME(constraint_kernels) = {
    .settle_positions = settle_positions,
    .settle_velocities = settle_velocities,
    .shake = shake,
    .rattle = rattle,
};

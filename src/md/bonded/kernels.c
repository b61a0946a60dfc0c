/* The bonded terms of one block, TERM_LANES at a time in single precision. Energies are in kcal/mol
 * and lengths in angstrom. Each function returns its batch's energies, which the compiler drops
 * where `with_sums` is false. */
#include "md/base/memory.h"
#include "md/bonded/sites.h"

#include <stdlib.h>

/* Added to squared lengths, so that coincident or collinear atoms get no force rather than NaN. */
#define TINY_SQUARE 1e-16F

/* Blocks up to this size, which is nearly all, keep their sites on the stack. */
#define STACK_SITES 2048

LANES_INLINE void pull_pair(struct work *work, const union term_row *rows, struct triple arm,
                            floats8 force_over_length, bool with_sums)
{
    struct triple force = triple_scale(force_over_length, arm);
    struct bundle bundle = bundle_of(force);
    add_forces(work, &rows[0], 1, bundle);
    add_forces(work, &rows[1], -1, bundle);
    if (with_sums)
        add_virial(work, arm, force);
}

/* E = k (r - length)^2. Sets -(dE/dr) / r. */
LANES_INLINE floats8 spring(struct triple arm, const union term_row *parameters,
                            floats8 *force_over_length)
{
    floats8 r = floats_root(triple_dot(arm, arm) + TINY_SQUARE);
    floats8 stretch = r - row_values(&parameters[1]), pull = row_values(&parameters[0]) * stretch;
    *force_over_length = -2 * pull / r;
    return pull * stretch;
}

LANES_INLINE floats8 bond(struct work *work, const union term_row *rows, bool with_sums)
{
    struct triple arm = separation(work, &rows[0], &rows[1]);
    floats8 force, energy = spring(arm, &rows[2], &force);
    pull_pair(work, rows, arm, force, with_sums);
    return energy;
}

/* `angle` less the one whose cosine and sine are the parameters. */
LANES_INLINE struct turn deviation(struct turn angle, const union term_row *parameters)
{
    return turn_add(angle, (struct turn){row_values(&parameters[0]), -row_values(&parameters[1])});
}

/* E = k (theta - theta0)^2, and a spring between the ends. With the normal n = a x b,
 * d(theta)/da = a x n / (a^2 |n|), which stays precise as the angle straightens. */
LANES_INLINE floats8 angle(struct work *work, const union term_row *rows, bool with_sums)
{
    struct triple a = separation(work, &rows[0], &rows[1]);
    struct triple b = separation(work, &rows[2], &rows[1]);
    struct triple normal = triple_cross(a, b), ends = triple_subtract(a, b);
    floats8 area = floats_root(triple_dot(normal, normal) + TINY_SQUARE);
    floats8 bend = turn_angle(deviation((struct turn){triple_dot(a, b), area}, &rows[4]));
    floats8 torque = row_values(&rows[3]) * bend;
    floats8 urey, energy = torque * bend + spring(ends, &rows[6], &urey);

    struct triple pull = triple_scale(urey, ends);
    floats8 on_a = -2 * torque / (area * (triple_dot(a, a) + TINY_SQUARE));
    floats8 on_b = -2 * torque / (area * (triple_dot(b, b) + TINY_SQUARE));
    struct triple force_a = triple_add_scaled(pull, on_a, triple_cross(a, normal));
    struct triple force_b = triple_subtract(triple_scale(on_b, triple_cross(normal, b)), pull);
    struct bundle first = bundle_of(force_a), last = bundle_of(force_b);
    add_forces(work, &rows[0], 1, first);
    add_forces(work, &rows[2], 1, last);
    add_forces(work, &rows[1], -1, bundle_add(first, last));
    if (with_sums) {
        add_virial(work, a, force_a);
        add_virial(work, b, force_b);
    }
    return energy;
}

/* Four atoms i-j-k-l in the terms of Blondel and Karplus, J. Comput. Chem. 17, 1132: f = i - j,
 * g = j - k, h = l - k, a = f x g and b = h x g. */
struct torsion {
    struct triple f, g, h, a, b;
    floats8 a_square, b_square, g_length;
    floats8 scale;     /* 1 / (|a| |b|) */
    struct turn angle; /* of unit length */
};

LANES_INLINE struct torsion measure_torsion(const struct work *work, const union term_row *rows)
{
    struct torsion t;
    t.f = separation(work, &rows[0], &rows[1]);
    t.g = separation(work, &rows[1], &rows[2]);
    t.h = separation(work, &rows[3], &rows[2]);
    t.a = triple_cross(t.f, t.g);
    t.b = triple_cross(t.h, t.g);
    t.a_square = triple_dot(t.a, t.a) + TINY_SQUARE;
    t.b_square = triple_dot(t.b, t.b) + TINY_SQUARE;
    t.g_length = floats_root(triple_dot(t.g, t.g) + TINY_SQUARE);
    t.scale = 1 / floats_root(t.a_square * t.b_square);
    t.angle =
        (struct turn){triple_dot(t.a, t.b) * t.scale, t.g_length * triple_dot(t.h, t.a) * t.scale};
    return t;
}

/* `slope` is dE/d(phi). */
LANES_INLINE void twist(struct work *work, const union term_row *rows, const struct torsion *t,
                        floats8 slope, bool with_sums)
{
    floats8 lever = slope * t->g_length, inverse = 1 / (t->g_length * t->g_length);
    struct triple on_i = triple_scale(lever / t->a_square, t->a);
    struct triple on_l = triple_scale(-lever / t->b_square, t->b);
    struct triple middle = triple_add_scaled(triple_scale(triple_dot(t->f, t->g) * inverse, on_i),
                                             triple_dot(t->h, t->g) * inverse, on_l);
    add_forces(work, &rows[0], 1, bundle_of(on_i));
    add_forces(work, &rows[3], 1, bundle_of(on_l));
    add_forces(work, &rows[1], -1, bundle_of(triple_add(on_i, middle)));
    add_forces(work, &rows[2], 1, bundle_of(triple_subtract(middle, on_l)));
    if (with_sums) {
        add_virial(work, t->f, on_i);
        add_virial(work, t->h, on_l);
        add_virial(work, triple_scale(floats_all(-1), t->g), middle);
    }
}

/* E = k (1 + cos(n phi - phase)), where exp(i n phi) comes from squaring and multiplying. */
LANES_INLINE floats8 periodic_torsion(struct work *work, const union term_row *rows, int bits,
                                      bool with_sums)
{
    struct torsion torsion = measure_torsion(work, rows);
    floats8 k = row_values(&rows[4]), n = row_values(&rows[7]);
    ints8 digits = __builtin_convertvector(n, ints8);
    struct turn power = torsion.angle, total = {row_values(&rows[5]), -row_values(&rows[6])};
    for (int bit = 0; bit < bits; bit++, digits >>= 1) {
        struct turn product = turn_add(total, power);
        total.cosine = floats_select(-(digits & 1), product.cosine, total.cosine);
        total.sine = floats_select(-(digits & 1), product.sine, total.sine);
        power = turn_add(power, power);
    }
    twist(work, rows, &torsion, -k * n * total.sine, with_sums);
    return k + k * total.cosine;
}

/* E = k (phi - phase)^2 */
LANES_INLINE floats8 harmonic_torsion(struct work *work, const union term_row *rows, bool with_sums)
{
    struct torsion torsion = measure_torsion(work, rows);
    floats8 bend = turn_angle(deviation(torsion.angle, &rows[5]));
    floats8 torque = row_values(&rows[4]) * bend;
    twist(work, rows, &torsion, 2 * torque, with_sums);
    return torque * bend;
}

LANES_INLINE floats8 cmap(struct work *work, const union term_row *rows,
                          const struct term_context *context, bool with_sums)
{
    struct torsion first = measure_torsion(work, rows), second = measure_torsion(work, rows + 4);
    floats8 phi = turn_angle(first.angle), psi = turn_angle(second.angle);
    floats8 energy = {0}, by_phi = {0}, by_psi = {0};
    for (int lane = 0; lane < TERM_LANES && rows[8].values[lane] != 0; lane++) {
        double slopes[2];
        int type = (int)rows[9].values[lane];
        energy[lane] = (float)cmap_evaluate(context, type, phi[lane], psi[lane], slopes);
        by_phi[lane] = (float)slopes[0];
        by_psi[lane] = (float)slopes[1];
    }
    twist(work, rows, &first, by_phi, with_sums);
    twist(work, rows + 4, &second, by_psi, with_sums);
    return energy;
}

/* An energy, and -r dE/dr. */
struct radial {
    floats8 energy, push;
};

/* Steinbach and Brooks, J. Comput. Chem. 15, 667: with u = r^-6 or r^-3, u^2 is shifted inside the
 * switching distance and becomes scale (u - u(cutoff))^2 beyond it. */
LANES_INLINE struct radial force_switched(const struct pair_rule *rule, int term, floats8 u,
                                          ints8 beyond)
{
    floats8 rest = u - rule->outer_shift[term], scaled = rule->outer_scale[term] * rest;
    return (struct radial){floats_select(beyond, scaled * rest, u * u - rule->inner_shift[term]),
                           floats_select(beyond, scaled, u) * u * (term == 0 ? 12.0F : 6.0F)};
}

/* a / r^12 - b / r^6. Switching multiplies it by (c - r^2)^2 (c + 2 r^2 - 3 s) / (c - s)^3, where c
 * and s are the squares of the cutoff and the switching distance. */
LANES_INLINE struct radial lennard_jones(const struct pair_rule *rule, floats8 a, floats8 b,
                                         floats8 square, floats8 inverse)
{
    floats8 third = inverse * inverse * inverse, sixth = third * third;
    ints8 beyond = floats_less(floats_all(rule->switch_square), square);
    if (rule->force_switching) {
        struct radial repel = force_switched(rule, 0, sixth, beyond);
        struct radial attract = force_switched(rule, 1, third, beyond);
        return (struct radial){a * repel.energy - b * attract.energy,
                               a * repel.push - b * attract.push};
    }
    floats8 energy = (a * sixth - b) * sixth, push = (12 * a * sixth - 6 * b) * sixth;
    floats8 left = rule->cutoff_square - square, past = square - rule->switch_square;
    floats8 scaled = left * rule->switch_scale, factor = scaled * left * (left + 3 * past);
    return (struct radial){
        floats_select(beyond, energy * factor, energy),
        floats_select(beyond, push * factor + 12 * energy * square * scaled * past, push)};
}

/* With PME, Coulomb is q q / r in full, since the mesh's share has been taken back. Beyond the
 * cutoff it has not, and is all that the pair gets. Returns the Lennard-Jones energy. */
LANES_INLINE floats8 pair(struct work *work, const union term_row *rows,
                          const struct pair_rule *rule, floats8 *electrostatic, bool with_sums)
{
    struct triple arm = separation(work, &rows[0], &rows[1]);
    floats8 square = triple_dot(arm, arm), inverse = 1 / floats_root(square), zero = {0};
    ints8 within = floats_less(square, floats_all(rule->cutoff_square));
    struct radial lj =
        lennard_jones(rule, row_values(&rows[2]), row_values(&rows[3]), square, inverse);
    floats8 plain = floats_select(within, row_values(&rows[4]) * inverse, zero);
    struct radial coulomb = {plain, plain};
    if (rule->shifted_coulomb) {
        floats8 shift = 1 - square / rule->cutoff_square;
        coulomb = (struct radial){plain * shift * shift, plain * shift * (4 - 3 * shift)};
    }
    floats8 push = floats_select(within, lj.push, zero) + coulomb.push;
    pull_pair(work, rows, arm, push * inverse * inverse, with_sums);
    *electrostatic += coulomb.energy;
    return floats_select(within, lj.energy, zero);
}

LANES_INLINE void compute_terms(const struct term_context *context, const struct block *block,
                                struct work *work, struct bonded_sums *sums, bool with_sums)
{
    const union term_row *rows = block->rows;
    floats8 energies[TERM_KINDS] = {0}, electrostatic = {0};
#define EACH_BATCH(kind)                                                                           \
    for (int left = block->batch_count[kind]; left > 0;                                            \
         left--, rows += term_shapes[kind].sites + term_shapes[kind].parameters)
    EACH_BATCH(TERM_BOND)
    {
        energies[TERM_BOND] += bond(work, rows, with_sums);
    }
    EACH_BATCH(TERM_ANGLE)
    {
        energies[TERM_ANGLE] += angle(work, rows, with_sums);
    }
    for (int kind = TERM_DIHEDRAL; kind <= TERM_IMPROPER; kind++)
        EACH_BATCH(kind)
        {
            energies[kind] += periodic_torsion(work, rows, context->multiplicity_bits, with_sums);
        }
    for (int kind = TERM_HARMONIC_DIHEDRAL; kind <= TERM_HARMONIC_IMPROPER; kind++)
        EACH_BATCH(kind)
        {
            energies[kind] += harmonic_torsion(work, rows, with_sums);
        }
    EACH_BATCH(TERM_CMAP)
    {
        energies[TERM_CMAP] += cmap(work, rows, context, with_sums);
    }
    EACH_BATCH(TERM_PAIR)
    {
        energies[TERM_PAIR] += pair(work, rows, &context->pairs, &electrostatic, with_sums);
    }
    if (!with_sums)
        return;

    sums->bond += floats_total(energies[TERM_BOND]);
    sums->angle += floats_total(energies[TERM_ANGLE]);
    sums->dihedral += floats_total(energies[TERM_DIHEDRAL] + energies[TERM_HARMONIC_DIHEDRAL]);
    sums->improper += floats_total(energies[TERM_IMPROPER] + energies[TERM_HARMONIC_IMPROPER]);
    sums->cmap += floats_total(energies[TERM_CMAP]);
    sums->van_der_waals += floats_total(energies[TERM_PAIR]);
    sums->electrostatic += floats_total(electrostatic);
    for (int i = 0; i < 3; i++) {
        sums->virial.at[i][0] += floats_total(work->virial[i].x);
        sums->virial.at[i][1] += floats_total(work->virial[i].y);
        sums->virial.at[i][2] += floats_total(work->virial[i].z);
    }
}

static void load_sites(const struct term_context *context, const struct block *block,
                       const struct bonded_arrays *arrays, unsigneds4 *positions, floats4 *forces)
{
    doubles4 to_fixed[3];
    memcpy(to_fixed, context->to_fixed, sizeof to_fixed);
    /* Sites are in no order that the processor could foresee. */
    for (int i = 0; i < block->site_count; i++)
        __builtin_prefetch(arrays[block->sites[i].patch].positions +
                           3 * (size_t)block->sites[i].slot);
    for (int i = 0; i < block->site_count; i++) {
        const struct bonded_arrays *patch_arrays = &arrays[block->sites[i].patch];
        const float *at = patch_arrays->positions + 3 * (size_t)block->sites[i].slot;
        __builtin_prefetch(patch_arrays->forces + 3 * (size_t)block->sites[i].slot, 1);
        positions[i] = doubles_wrapped((patch_arrays->origin.x + at[0]) * to_fixed[0] +
                                       (patch_arrays->origin.y + at[1]) * to_fixed[1] +
                                       (patch_arrays->origin.z + at[2]) * to_fixed[2]);
        forces[i] = (floats4){0};
    }
}

static void compute(const struct term_context *context, const struct block *block,
                    const struct bonded_arrays *arrays, struct bonded_sums *sums)
{
    floats4 on_stack[2 * STACK_SITES];
    size_t count = block->site_count;
    floats4 *forces = count <= STACK_SITES ? on_stack : allocate(2 * count, sizeof *forces);
    unsigneds4 *positions = (unsigneds4 *)(forces + count);
    load_sites(context, block, arrays, positions, forces);

    struct work work = {.positions = positions, .forces = forces};
    for (int i = 0; i < 3; i++) {
        const float *edge = context->from_fixed[i];
        work.from_fixed[i] =
            (struct triple){floats_all(edge[0]), floats_all(edge[1]), floats_all(edge[2])};
    }
    if (sums)
        compute_terms(context, block, &work, sums, true);
    else
        compute_terms(context, block, &work, NULL, false);

    for (size_t i = 0; i < count; i++) {
        float *sum = arrays[block->sites[i].patch].forces + 3 * (size_t)block->sites[i].slot;
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += forces[i][axis];
    }
    if (forces != on_stack)
        free(forces);
}

const struct bonded_kernels LANES_NAME(bonded_kernels) = {.compute = compute};

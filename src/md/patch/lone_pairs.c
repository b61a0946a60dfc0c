#include "md/patch/lone_pairs.h"

/* Added to squared lengths, so that hosts on one line or one point give no NaN. */
#define TINY_SQUARE 1e-24

struct direction {
    struct vector unit;
    double inverse_length;
};

static struct direction direction_of(struct vector a)
{
    double inverse = 1 / sqrt(vector_dot(a, a) + TINY_SQUARE);
    return (struct direction){vector_scale(inverse, a), inverse};
}

/* From the force on a unit vector to that on the vector which it came from. */
static struct vector through_direction(struct direction direction, struct vector force)
{
    struct vector across =
        vector_add_scaled(force, -vector_dot(force, direction.unit), direction.unit);
    return vector_scale(direction.inverse_length, across);
}

/* The axes of struct lone_pair. `side` leads from k, or from the midpoint, to l. */
struct frame {
    struct direction a, c;
    struct vector side;
};

/* `at` points to the lone pair's own position. */
static struct frame frame_of(const struct lone_pair *pair, const struct vector *at)
{
    struct vector k = at[pair->offsets[1]], l = at[pair->offsets[2]];
    if (pair->kind == LONE_PAIR_BISECTOR)
        k = vector_scale(0.5, vector_add(k, l));
    struct frame frame = {.a = direction_of(vector_subtract(k, at[pair->offsets[0]])),
                          .side = vector_subtract(l, k)};
    if (pair->kind != LONE_PAIR_COLINEAR && (pair->local[1] != 0 || pair->local[2] != 0))
        frame.c = direction_of(vector_cross(frame.side, frame.a.unit));
    return frame;
}

static struct vector place(const struct lone_pair *pair, const struct vector *at)
{
    struct frame frame = frame_of(pair, at);
    const double *local = pair->local;
    struct vector j = at[pair->offsets[0]], a = frame.a.unit, c = frame.c.unit;
    if (pair->kind == LONE_PAIR_COLINEAR)
        return vector_add_scaled(j, -local[0] - local[1] / frame.a.inverse_length, a);
    struct vector sum = vector_add_scaled(j, local[0], a);
    return vector_add_scaled(vector_add_scaled(sum, local[1], vector_cross(a, c)), local[2], c);
}

/* The chain rule, backwards through place(). */
static void share_force(const struct lone_pair *pair, const struct vector *at, struct vector force,
                        struct vector shares[3])
{
    struct frame frame = frame_of(pair, at);
    const double *local = pair->local;
    struct vector on_arm, on_side = {0, 0, 0};
    if (pair->kind == LONE_PAIR_COLINEAR) {
        on_arm = vector_add_scaled(vector_scale(-local[1], force), -local[0],
                                   through_direction(frame.a, force));
    } else {
        struct vector a = frame.a.unit, on_b = vector_scale(local[1], force);
        struct vector on_normal =
            through_direction(frame.c, vector_add_scaled(vector_cross(on_b, a), local[2], force));
        struct vector on_a = vector_add_scaled(vector_cross(frame.c.unit, on_b), local[0], force);
        on_arm = through_direction(frame.a, vector_add(on_a, vector_cross(on_normal, frame.side)));
        on_side = vector_cross(a, on_normal);
    }
    double to_l = pair->kind == LONE_PAIR_BISECTOR ? 0.5 : 0;
    struct vector on_k = vector_subtract(on_arm, on_side);
    shares[0] = vector_subtract(force, on_arm);
    shares[1] = vector_scale(1 - to_l, on_k);
    shares[2] = vector_add_scaled(on_side, to_l, on_k);
}

static const struct lone_pair *lone_pair_at(const struct system *system,
                                            const struct atom_state *atoms, int index)
{
    int32_t atom = atoms->numbers[index];
    return system->flags[atom] & ATOM_LONE_PAIR ? &system->lone_pairs[system->lone_pair_of[atom]]
                                                : NULL;
}

void lone_pairs_place(const struct system *system, struct atom_state *atoms, int first, int count)
{
    for (int i = first; system->lone_pair_count && i < first + count; i++) {
        const struct lone_pair *pair = lone_pair_at(system, atoms, i);
        if (pair)
            atoms->positions[i] = place(pair, &atoms->positions[i]);
    }
}

void lone_pairs_spread_forces(const struct system *system, const struct atom_state *atoms,
                              int first, int count, struct vector forces[], struct tensor *virial)
{
    for (int i = first; system->lone_pair_count && i < first + count; i++) {
        const struct lone_pair *pair = lone_pair_at(system, atoms, i);
        if (!pair)
            continue;
        const struct vector *at = &atoms->positions[i];
        struct vector shares[3];
        share_force(pair, at, forces[i], shares);
        forces[i] = (struct vector){0, 0, 0};
        for (int host = 0; host < 3; host++) {
            int offset = pair->offsets[host];
            forces[i + offset] = vector_add(forces[i + offset], shares[host]);
            if (virial)
                tensor_add_outer(virial, 1, vector_subtract(at[offset], *at), shares[host]);
        }
    }
}

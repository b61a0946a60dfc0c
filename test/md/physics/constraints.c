/* The constraint solvers against SHAKE and RATTLE as first published, one distance at a time. */
#include "check.h"

#include "md/constraints/constraints.h"

#include <string.h>

#define GROUPS 111
#define MOST (GROUPS * SYSTEM_MAX_GROUP)
#define SWEEPS 2000

static double masses[MOST], lengths[MOST], inverse_masses[MOST];
static uint8_t flags[MOST];
static int32_t group_first[GROUPS + 1], group_atoms[MOST], group_of[MOST];
static struct system molecules = {.mass = masses,
                                  .flags = flags,
                                  .group_count = GROUPS,
                                  .group_first = group_first,
                                  .group_atoms = group_atoms,
                                  .group_of = group_of,
                                  .rigid_length = lengths};

/* The solvers' arrays hold atom atom_at[i] at index i. */
static int32_t atom_at[MOST], index_of[MOST];
static struct distance {
    int a, b;
    double length;
} distances[MOST];
static int distance_count;

static int add_atom(int group, double mass, double length, uint8_t flag)
{
    int atom = molecules.atom_count++;
    group_atoms[atom] = atom;
    group_of[atom] = group;
    group_first[group + 1] = atom + 1;
    masses[atom] = mass;
    lengths[atom] = length;
    flags[atom] = flag | (uniform(0, 1) < 0.08 ? ATOM_FIXED : 0);
    return atom;
}

/* Water, heavy water, and parents with up to four hydrogens, a few of them flexible. */
static void add_group(int group, struct vector at[])
{
    static const struct vector arms[4] = {{1, 1, 1}, {1, -1, -1}, {-1, 1, -1}, {-1, -1, 1}};
    int kind = group % 9;
    bool water = kind > 4;
    int parent = add_atom(group, water ? 16 : uniform(12, 32), water ? 1.5139 : 0, 0);
    at[parent] = scatter(uniform(0, 40));
    struct vector x = scatter(1), y = vector_cross(x, scatter(1));
    y = vector_scale(1 / vector_length(y), y);
    for (int i = 0; i < (water ? 2 : kind); i++) {
        double length = water ? 0.9572 : uniform(0.95, 1.12);
        bool rigid = water || uniform(0, 1) < 0.9;
        int atom = add_atom(group, kind == 8 ? 2.014 : 1.008, rigid ? length : 0, ATOM_HYDROGEN);
        struct vector arm = vector_add_scaled(vector_scale(arms[i].x, x), arms[i].y, y);
        arm = vector_add_scaled(arm, arms[i].z, vector_cross(x, y));
        at[atom] = vector_add(vector_add_scaled(at[parent], length / sqrt(3), arm), scatter(0.03));
        if (rigid)
            distances[distance_count++] = (struct distance){parent, atom, length};
    }
    if (water)
        distances[distance_count++] = (struct distance){parent + 1, parent + 2, lengths[parent]};
}

/* With `reference`, moves positions onto the constraints; without, makes them stay there at the
 * velocities `values`. */
static void iterate(const struct vector *reference, const struct vector *at, struct vector *values)
{
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int i = 0; i < distance_count; i++) {
            int a = index_of[distances[i].a], b = index_of[distances[i].b];
            double softness = inverse_masses[a] + inverse_masses[b], length = distances[i].length;
            if (softness == 0)
                continue;
            const struct vector *along = reference ? reference : at;
            struct vector r = vector_subtract(along[a], along[b]);
            struct vector s = vector_subtract(values[a], values[b]);
            double lambda = reference ? (length * length - vector_dot(s, s)) / 2 / vector_dot(s, r)
                                      : -vector_dot(s, r) / vector_dot(r, r);
            lambda /= softness;
            values[a] = vector_add_scaled(values[a], lambda * inverse_masses[a], r);
            values[b] = vector_add_scaled(values[b], -lambda * inverse_masses[b], r);
        }
}

static void compare(const char *name, const struct vector *found, const struct vector *expected)
{
    for (int i = 0; i < molecules.atom_count; i++)
        report(name, vector_length(vector_subtract(found[i], expected[i])));
}

/* A hydrogen that has been thrown far from the line of its bond cannot be brought back along it. */
static void check_failures(const struct constraint_set *set, const struct vector *held)
{
    static struct vector thrown[MOST];
    for (int i = 0; i < distance_count; i++) {
        int a = index_of[distances[i].a], b = index_of[distances[i].b];
        if (inverse_masses[b] == 0 || (flags[distances[i].a] & ATOM_HYDROGEN))
            continue;
        memcpy(thrown, held, sizeof thrown);
        thrown[b] = i % 2 ? vector_add(held[b], vector_cross(vector_subtract(held[a], held[b]),
                                                             (struct vector){900, 800, 700}))
                          : (struct vector){NAN, 0, 0};
        report("failure_missed",
               constraints_correct_positions(set, held, thrown, NULL, 1) != distances[i].a);
    }
}

void check_constraints(void)
{
    static struct vector built[MOST], start[MOST], at[MOST], expected[MOST];
    static struct vector velocities[MOST], expected_velocities[MOST];
    for (int group = 0; group < GROUPS; group++)
        add_group(group, built);
    int count = molecules.atom_count;
    bool fixed = option("fixed", 0), shuffled = option("shuffled", 0);
    for (int i = 0; i < count; i++) {
        int other = shuffled ? (int)uniform(0, i + 1) : i;
        atom_at[i] = atom_at[other];
        atom_at[other] = i;
    }
    for (int i = 0; i < count; i++) {
        index_of[atom_at[i]] = i;
        inverse_masses[i] = fixed && (flags[atom_at[i]] & ATOM_FIXED) ? 0 : 1 / masses[atom_at[i]];
        start[i] = expected[i] = built[atom_at[i]];
    }
    struct fixed_settings settings = {
        .rigid_tolerance = 1e-11, .rigid_iterations = 100, .rigid_must_converge = true};
    struct constraint_set *set = constraints_create(&molecules, &settings);
    constraints_assign(set, count, atom_at, !fixed);
    constraints_assign(set, count, atom_at, fixed);

    iterate(start, NULL, expected);
    report("failed", constraints_correct_positions(set, start, start, NULL, 0) + 1);
    compare("initial", start, expected);

    double interval = 0.04;
    for (int i = 0; i < count; i++) {
        velocities[i] = scatter(2 * sqrt(inverse_masses[i]));
        at[i] = expected[i] = vector_add_scaled(start[i], interval, velocities[i]);
    }
    iterate(start, NULL, expected);
    report("failed", constraints_correct_positions(set, start, at, velocities, interval) + 1);
    for (int i = 0; i < count; i++)
        expected_velocities[i] = vector_scale(1 / interval, vector_subtract(expected[i], start[i]));
    compare("positions", at, expected);
    compare("velocities", velocities, expected_velocities);

    iterate(NULL, at, expected_velocities);
    constraints_correct_velocities(set, at, velocities);
    compare("velocities", velocities, expected_velocities);
    check_failures(set, at);
    constraints_destroy(set);
}

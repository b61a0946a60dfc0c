/* A set's hydrogen groups, sorted by the solver that suits them. */
#ifndef MD_CONSTRAINTS_GROUPS_H
#define MD_CONSTRAINTS_GROUPS_H

#include "md/base/vector.h"
#include "md/system.h"

#include <stddef.h>
#include <stdint.h>

/* The vector solvers take this many groups at once. The last batch is filled with copies of its
 * first group, which compute and store the same values. */
#define GROUP_LANES 4
#define STAR_MAX_ARMS 3

/* Indices into the caller's arrays: oxygen, hydrogen, hydrogen. */
struct water_batch {
    int32_t atoms[3][GROUP_LANES];
};

struct water_model {
    double oxygen_mass, hydrogen_mass;
    double bond, span; /* O-H and H-H */
};

struct waters {
    struct water_model model;
    int count;
    size_t capacity;
    struct water_batch *batches;
};

/* A star is a parent, at index 0, with its rigid hydrogens. */
struct star_batch {
    _Alignas(32) double inverse_mass[STAR_MAX_ARMS + 1][GROUP_LANES];
    double length[STAR_MAX_ARMS][GROUP_LANES];
    int32_t atoms[STAR_MAX_ARMS + 1][GROUP_LANES];
};

struct stars {
    int arms, count;
    size_t capacity;
    struct star_batch *batches;
};

/* Any other group, such as ammonium or a water with a fixed atom. */
struct general_group {
    int count;
    int32_t parent;
    struct link {
        int32_t atoms[2];
        double inverse_mass[2], length;
    } links[SYSTEM_MAX_GROUP];
};

/* The arguments of constraints_correct_positions(). */
struct correction {
    const struct vector *reference;
    struct vector *positions, *velocities;
    double rate;      /* 1 / interval */
    double tolerance; /* in angstrom */
    int iterations;
    bool must_converge; /* if not, the last iteration stands */
};

/* Those that move positions return -1, or the index of a parent whose group has no solution. */
struct constraint_kernels {
    int (*settle_positions)(const struct waters *waters, const struct correction *correction);
    void (*settle_velocities)(const struct waters *waters, const struct vector *positions,
                              struct vector *velocities);
    int (*shake)(const struct stars *stars, const struct correction *correction);
    void (*rattle)(const struct stars *stars, const struct vector *positions,
                   struct vector *velocities);
};

extern const struct constraint_kernels constraint_kernels_portable, constraint_kernels_avx2;

int general_shake(const struct general_group *group, const struct correction *correction);
void general_rattle(const struct general_group *group, const struct vector *positions,
                    struct vector *velocities);

#endif

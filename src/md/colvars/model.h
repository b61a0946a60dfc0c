/* Variables and biases, as a configuration describes them. Lists refer to each other by index, so
 * that their bytes can be copied to another rank. */
#ifndef MD_COLVARS_MODEL_H
#define MD_COLVARS_MODEL_H

#include "md/base/memory.h"
#include "md/colvars/colvars.h"

#include <string.h>

#define COLVARS_NAME_SIZE 128

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t count, capacity;                                                                    \
    }

/* The address of a new last element, which is zero. */
#define LIST_ADD(list)                                                                             \
    ((list).at = reserve((list).at, &(list).capacity, (list).count + 1, sizeof *(list).at),        \
     (__typeof__((list).at))memset((list).at + (list).count++, 0, sizeof *(list).at))

/* An atom's place in a set. A set's weights add up to 1, and its references to 0. */
struct member {
    int32_t atom, set;
    double weight;
    struct vector reference;
};

/* Weighted means over a set's positions x and references y. */
struct moments {
    struct vector mean;        /* x */
    struct tensor square;      /* x[a] x[b] */
    struct tensor correlation; /* x[a] y[b] */
};

/* The energy's derivatives by the moments. It depends on `square` only through the trace. */
struct slopes {
    struct vector mean;
    double square;
    struct tensor correlation;
};

struct atom_set {
    int first_sum;
    bool has_shape; /* otherwise only the mean is summed */
    struct moments moments;
    struct slopes slopes;
};

/* A component sees the position x as rotation (x - fit's mean) + target. */
struct atom_group {
    int set; /* -1 for a dummy atom */
    struct vector dummy;
    int fit; /* the set that is fitted, if `center` or `rotate` */
    bool center, rotate;
    struct vector target;
    bool forces, fit_gradients;
};

enum component_kind {
    COMPONENT_DISTANCE,
    COMPONENT_DISTANCE_Z,
    COMPONENT_DISTANCE_XY,
    COMPONENT_ANGLE,
    COMPONENT_DIHEDRAL,
    COMPONENT_GYRATION,
    COMPONENT_RMSD,
};

/* Values lie within half a period of the centre. */
struct periodicity {
    double period; /* 0 for none */
    double center;
};

struct component {
    enum component_kind kind;
    int group_count;
    struct atom_group groups[4]; /* group1 and so on; or main, ref and ref2; or atoms */
    double coefficient;
    int exponent;
    struct periodicity periodicity;
    bool nearest_image;
    struct vector axis; /* of length 1 */
    /* The mean of an rmsd's reference positions, and their mean square distance from it. */
    struct vector reference_mean;
    double reference_spread;
    double value;
};

/* The sum of coefficient value^exponent over its components. */
struct variable {
    char name[COLVARS_NAME_SIZE];
    int first_component, component_count;
    double width;
    struct periodicity periodicity;
    bool output_value, output_velocity, output_total_force, output_force;
    double value, previous_value, velocity, force;
    bool evaluated, has_previous; /* it may be younger than the others */
    bool restarted;               /* `restart_value` has yet to be checked */
    double restart_value;
};

/* A quantity that goes from `start` to `target` as lambda goes from 0 to 1. */
struct ramp {
    double start, target;
    double now, previous; /* at this step and the one before */
};

/* What a bias does to one variable. A harmonic one has only a centre, and walls have none. */
struct bias_term {
    int variable;
    struct ramp center, lower, upper;
};

enum bias_kind { BIAS_HARMONIC, BIAS_WALLS };

/* E = k / 2 (distance from the centre, or beyond a wall, / width)^2, summed over its terms. */
struct bias {
    char name[COLVARS_NAME_SIZE];
    enum bias_kind kind;
    int first_term, term_count;
    struct ramp k;
    bool has_lower, has_upper;
    double lower_scale, upper_scale; /* of k */

    bool moves_centers, moves_walls, moves_k;
    int64_t first_step, steps; /* of the whole move, or of each stage */
    int stages;                /* 0 for a continuous move */
    int first_lambda;          /* of its lambdaSchedule, or -1 */
    bool decoupling;           /* lambda goes from 1 to 0 */
    double k_exponent;

    bool output_energy, output_centers, output_work;
    double energy, work, previous_work;
};

/* A group of an index file, or one with a `name`. */
struct named_group {
    char name[COLVARS_NAME_SIZE];
    bool from_index;
    size_t first, count; /* of named_atoms */
};

struct colvars {
    struct colvars_system system;
    LIST(struct member) members; /* by atom, between reads */
    LIST(struct atom_set) sets;
    LIST(struct component) components;
    LIST(struct variable) variables;
    LIST(struct bias_term) terms;
    LIST(double) lambdas;
    LIST(struct bias) biases;
    LIST(struct named_group) named_groups;
    LIST(int32_t) named_atoms;
    int sum_count;
    int bias_counts[2]; /* of each kind, deleted or not, for their default names */

    /* An atom's members are first_member[atom] <= i < first_member[atom + 1]. */
    int32_t *first_member;
    LIST(int32_t) atoms;

    int64_t trajectory_frequency;
    int64_t restart_frequency; /* -1 for the engine's */
    double timestep;
    int64_t step, start_step;
    bool evaluated, has_previous; /* this step, and the one before it */
    bool columns_changed;
};

/* Sorts the members and fills `first_member` and `atoms`. */
void model_index_atoms(struct colvars *colvars);

/* Drops what has been added since `before`, a plain copy of the struct. */
void model_roll_back(struct colvars *colvars, const struct colvars *before);

/* NULL if there is none. */
struct variable *model_find_variable(const struct colvars *colvars, const char *name);
struct bias *model_find_bias(const struct colvars *colvars, const char *name);

static inline double periodic_difference(struct periodicity periodicity, double a, double b)
{
    double period = periodicity.period;
    return period ? a - b - period * floor((a - b) / period + 0.5) : a - b;
}

static inline double periodic_wrap(struct periodicity periodicity, double value)
{
    double period = periodicity.period;
    return period ? value - period * floor((value - periodicity.center) / period + 0.5) : value;
}

#endif

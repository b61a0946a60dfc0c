/* The atoms whose home is this rank. Each hydrogen group is contiguous, parent first, and lies in
 * one periodic image. Positions are never wrapped. */
#ifndef MD_ENGINE_ATOMS_H
#define MD_ENGINE_ATOMS_H

#include "md/base/cell.h"
#include "md/input/source.h"
#include "md/system.h"

#include <mpi.h>
#include <stddef.h>

/* What moves with an atom. */
struct motion {
    int count;
    size_t room;
    int32_t *numbers;     /* in the system */
    uint8_t *group_sizes; /* 0 for all but the first atom of a group */
    struct vector *positions, *velocities;
};

/* How many cells an atom lies from its patch. */
struct image {
    int32_t x, y, z;
};

/* What is worked out again after each migration, in the order of the motion. */
struct traits {
    size_t room;
    double *masses, *inverse_masses; /* the inverse is 0 for a fixed atom */
    double *charges;
    double *retention, *noise; /* a thermostat's step is v = retention v + noise normal() */
    struct image *images;
    int32_t *slots;              /* within the patch, in the kernels' order */
    struct vector *forces;       /* each term times its period, as the integrator wants them */
    struct vector *whole_forces; /* the plain sum, on steps that are measured */
};

/* The motion keeps its atoms, and the traits do not. */
void motion_reserve(struct motion *motion, size_t count);
void traits_reserve(struct traits *traits, size_t count);
void motion_free(struct motion *motion);
void traits_free(struct traits *traits);

/* An equal share of the groups, at rest at the origin. */
void motion_take_share(struct motion *motion, const struct system *system, MPI_Comm comm);

/* Moves each hydrogen to the image nearest its parent. */
void motion_join_groups(struct motion *motion, const struct cell *cell);

/* Collective. Fill `values`, in the order of the motion, from rank 0's source, and copy a range of
 * them to rank 0. */
void motion_scatter(const struct motion *motion, struct vector values[],
                    const struct system *system, struct source *source, MPI_Comm comm);
void motion_gather(const struct motion *motion, const struct vector values[], int first, int count,
                   double *range, MPI_Comm comm);

#endif

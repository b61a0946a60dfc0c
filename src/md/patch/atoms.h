/* The atoms whose home is this rank. Each migration group is contiguous, parent first, and lies in
 * one periodic image. Positions are never wrapped. */
#ifndef MD_PATCH_ATOMS_H
#define MD_PATCH_ATOMS_H

#include "md/base/cell.h"
#include "md/readers/source.h"
#include "md/system.h"

#include <mpi.h>
#include <stddef.h>

/* What moves with an atom. */
struct atom_state {
    int count;
    size_t room;
    int32_t *numbers;     /* in the system */
    uint8_t *group_sizes; /* 0 for all but the first atom of a group */
    struct vector *positions, *velocities;
};

/* What is worked out again after each migration, in the order of the atom_state. */
struct atom_data {
    size_t room;
    double *masses, *inverse_masses; /* the inverse is 0 for a fixed atom or a lone pair */
    double *charges;
    double *retention, *noise;   /* a thermostat's step is v = retention v + noise normal() */
    struct image *images;        /* how many cells each atom lies from its patch */
    int32_t *slots;              /* within the patch, in the kernels' order */
    struct vector *forces;       /* each term times its period, as the integrator wants them */
    struct vector *whole_forces; /* the plain sum, on steps that are measured */
};

/* The state keeps its contents, and the data does not. */
void atoms_reserve(struct atom_state *atoms, size_t count);
void atom_data_reserve(struct atom_data *atom_data, size_t count);
void atoms_free(struct atom_state *atoms);
void atom_data_free(struct atom_data *atom_data);

/* An equal share of the groups, at rest at the origin. */
void atoms_take_share(struct atom_state *atoms, const struct system *system, MPI_Comm comm);

/* Moves each atom to the image nearest its group's parent. */
void atoms_join_groups(struct atom_state *atoms, const struct cell *cell);

/* Collective. Fill `values`, in the order of the atom_state, from rank 0's source, and copy a range
 * of them to rank 0. */
void atoms_scatter(const struct atom_state *atoms, struct vector values[],
                   const struct system *system, struct source *source, MPI_Comm comm);
void atoms_gather(const struct atom_state *atoms, const struct vector values[], int first,
                  int count, double *range, MPI_Comm comm);

#endif

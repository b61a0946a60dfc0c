/* What the files of PME share. */
#ifndef MD_PME_STATE_H
#define MD_PME_STATE_H

#include "md/base/threads.h"
#include "md/pme/kernels.h"
#include "md/pme/routes.h"

struct pme {
    MPI_Comm comm;
    struct layout layout;
    double beta, coulomb;
    int threads;
    const struct spread_kernels *spread_kernels;
    const struct solve_kernels *solve_kernels;

    struct brick brick;
    struct range charged; /* the planes of the brick that this step uses */
    struct spreader spreader;
    size_t pme_atom_capacity, corner_capacity, reach_capacity;
    struct routes routes;

    /* The frequencies along y and z that the routes and transforms were made for; -1 if none. */
    int highest[2];
    bool has_pencil;
    struct pencil pencil;
    struct transform *transform;
    struct influence influence;
    bool influence_changed;

    int64_t round;
    int stage;
    bool with_sums;
    struct pme_sums sums;
};

/* splines.c */
void splines_expand(struct spreader *spreader);
void influence_create(struct pme *pme);
void influence_destroy(struct influence *influence);
void influence_set_cell(struct pme *pme, const struct cell *cell);

/* transform.c. The stages take their input from the routes' messages and leave their output there,
 * and are for ranks that have a pencil. With slabs, those along y do the one along z as well. */
struct transform *transform_create(const struct pme *pme);
void transform_destroy(struct transform *transform);
void transform_forward_y(struct pme *pme);
void transform_forward_z(struct pme *pme);
void transform_convolve_x(struct pme *pme);
void transform_backward_z(struct pme *pme);
void transform_backward_y(struct pme *pme);

/* bricks.c. These two move between the brick and the near messages that travel. */
void bricks_pack(struct pme *pme);
void bricks_unpack(struct pme *pme);

/* These two move between the far messages, or the rank's own brick, and one plane of the pencil. */
void bricks_add_to_plane(const struct pme *pme, int x, struct rows plane);
void bricks_take_from_plane(const struct pme *pme, int x, struct rows plane);

#endif

/* A made-up liquid for checking and timing the short-range kernels: three-site molecules at the
 * density of water, some of them with other types, NBFIX and exclusions that cross patches. */
#ifndef MD_KERNELS_SAMPLE_H
#define MD_KERNELS_SAMPLE_H

#include "md/gpu/gpu.h"

struct recipe {
    const char *name;
    int molecules[3]; /* along each edge, 3.1 angstrom apart */
    int patches[3];
    bool periodic, pme, force_switching;
    double cutoff, switch_distance, pme_tolerance;
    double solute;  /* the share of molecules that are not water */
    double vacancy; /* the share of the first edge that is left empty */
    double fixed;   /* the share of atoms whose pairs with each other are omitted */
};

struct sample_patch {
    int count;
    int32_t *atoms;
    float *coordinates;
    double origin[3];
};

struct sample {
    struct recipe recipe;
    struct system system;
    struct fixed_settings settings;
    uint64_t random_state;
    double length[3];
    double *positions; /* x y z by atom, before the strain */
    double strain;     /* stretches the whole sample by 1 + strain, as a piston does */

    int patch_count, compute_count;
    struct sample_patch *patches;
    struct gpu_compute *computes;
    double *offsets; /* x y z by compute */
};

struct sample *sample_create(const struct recipe *recipe, uint64_t seed);
void sample_destroy(struct sample *sample);

/* Evenly spread over [-1, 1). */
double sample_random(struct sample *sample);

/* Deals the molecules out to the patches again, sorts them, and calls sample_refresh. */
void sample_migrate(struct sample *sample);

/* Brings the patches' coordinates and the offsets up to date with the positions and the strain. */
void sample_refresh(struct sample *sample);

#endif

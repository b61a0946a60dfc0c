/* A block's terms, packed for the vector kernels.
 *
 * The atoms that a block uses are its sites. Their positions are fractions of the cell in 32-bit
 * fixed point. A difference of two then wraps to the nearest image by itself, and is as precise far
 * from the origin as near it. */
#ifndef MD_BONDED_BLOCKS_H
#define MD_BONDED_BLOCKS_H

#include "md/bonded/bonded.h"

#include <stddef.h>

#define TERM_LANES 8

/* The comments give each kind's parameters. */
enum term_kind {
    TERM_BOND,              /* k, length */
    TERM_ANGLE,             /* k, cosine and sine of the angle, Urey-Bradley k and length */
    TERM_DIHEDRAL,          /* k, cosine and sine of the phase, multiplicity */
    TERM_IMPROPER,          /* the same */
    TERM_HARMONIC_DIHEDRAL, /* k, cosine and sine of the phase */
    TERM_HARMONIC_IMPROPER, /* the same */
    TERM_CMAP,              /* 1, type */
    TERM_PAIR,              /* a, b, Coulomb's factor times the charges */
    TERM_KINDS,
};

static const struct term_shape {
    int sites, parameters;
} term_shapes[TERM_KINDS] = {{2, 2}, {3, 5}, {4, 4}, {4, 4}, {4, 3}, {4, 3}, {8, 2}, {2, 3}};

#define TERM_MAX_PARAMETERS 5

/* A batch is a row for each site of its terms and then a row for each parameter. Lanes past the
 * last term have real sites and parameters of 0. */
union term_row {
    _Alignas(32) int32_t sites[TERM_LANES];
    float values[TERM_LANES];
};

struct site {
    int32_t patch, slot;
};

struct block {
    int site_count, patch_count;
    struct site *sites;
    int *patches;
    int batch_count[TERM_KINDS];
    union term_row *rows; /* the batches of one kind after another */
    size_t site_capacity, patch_capacity, row_capacity;
};

/* Within one square of a CMAP grid, E is the sum of at[i][j] u^i v^j for u and v from 0 to 1. */
struct cmap_square {
    double at[4][4];
};

/* Lennard-Jones of 1-4 pairs, with the same switching as the other pairs. */
struct pair_rule {
    bool force_switching, shifted_coulomb;
    float cutoff_square, switch_square;
    float switch_scale; /* (cutoff^2 - switch^2)^-3, or 0 without switching */
    /* For force switching, by the powers 6 and 3 of r that stand for the a and b terms. */
    float outer_scale[2], outer_shift[2], inner_shift[2];
};

/* What the kernels need that is the same for all blocks. */
struct term_context {
    double to_fixed[3][4];  /* row i is what one angstrom along x, y or z adds to a site */
    float from_fixed[3][3]; /* row i is what one unit along basis vector i is in angstrom */
    int multiplicity_bits;
    struct pair_rule pairs;
    const struct cmap_type *cmap_types;
    struct cmap_square *cmap_squares; /* indexed like system.cmap_values */
};

struct bonded_kernels {
    void (*compute)(const struct term_context *context, const struct block *block,
                    const struct bonded_arrays *arrays, struct bonded_sums *sums);
};

extern const struct bonded_kernels bonded_kernels_portable, bonded_kernels_avx2;

struct term_parameters {
    float values[TERM_MAX_PARAMETERS];
};

struct bonded {
    const struct system *system;
    const struct bonded_kernels *kernels;
    struct term_context context;
    /* By type, and for torsions by type * TORSION_MAX_TERMS + term. */
    struct term_parameters *bond_parameters, *angle_parameters, *torsion_parameters;
    double coulomb_14;

    struct assignment *assignment;
    struct block *blocks;
    size_t block_capacity;
};

struct assignment *assignment_create(const struct system *system);
void assignment_destroy(struct assignment *assignment);

/* Returns the bicubic pieces of all of a system's maps, for free(). */
struct cmap_square *cmap_fit(const struct system *system);

/* Returns E, and its derivatives by phi and psi. */
double cmap_evaluate(const struct term_context *context, int type, double phi, double psi,
                     double slopes[2]);

#endif

/* What the files of the CPU's short-range code share.
 *
 * A patch's atoms form clusters as wide as the kernel's vectors. The unit of work is a row: one
 * atom of patch a against one cluster of patch b. A row wastes far fewer lanes on pairs beyond the
 * cutoff than a pair of clusters does. The rows of one cluster of a follow each other in one flat
 * list, so that the kernel's loop has no branch for each atom and can interleave any rows. */
#ifndef MD_NONBONDED_INTERNAL_H
#define MD_NONBONDED_INTERNAL_H

#include <stdatomic.h>

#include "md/nonbonded/nonbonded.h"
#include "md/nonbonded/tabulate.h"

enum { MAX_LANES = 16, BOX_FIELDS = 6 };

/* A cluster is one vector of each of these. RADIUS is Rmin / 4 and DEPTH is sqrt(12 epsilon). */
enum { FIELD_X, FIELD_Y, FIELD_Z, FIELD_CHARGE, FIELD_RADIUS, FIELD_DEPTH, CLUSTER_FIELDS };

struct kernel {
    const char *name;
    int lanes;
    bool (*usable)(void);
    /* Renews the pair list. shift takes a's coordinates to b's origin. NULL if there is no list. */
    void (*search)(struct nonbonded_compute *compute, const float shift[3],
                   struct nonbonded_workspace *workspace);
    void (*run)(struct nonbonded_compute *compute, const double shift[3], unsigned wants,
                struct nonbonded_workspace *workspace, struct nonbonded_sums *sums);
};

extern const struct kernel kernel_avx512, kernel_avx2, kernel_neon, kernel_portable,
    kernel_reference;

struct atom_type {
    float radius, depth;
    /* Bit t % 64 for each type t that does not mix with this one by the Lorentz-Berthelot rule. */
    uint64_t irregular;
};

struct nonbonded {
    const struct kernel *kernel;
    const struct system *system;
    struct fixed_settings settings;
    struct potential potential;
    struct switch_range switch_range;
    double charge_unit;
    float buffer; /* a pair list reaches this far beyond the cutoff, in angstrom */
    bool
        exact_lists; /* a pair within `buffer` of the cutoff has too much force ever to be missed */
    struct atom_type *types;
    float *lennard_jones; /* of tabulate_lennard_jones */
};

struct box {
    float centre[3], half[3];
};

struct nonbonded_patch {
    const struct nonbonded *nonbonded;
    int count, cluster_count;
    size_t capacity;     /* in slots */
    uint64_t generation; /* counts the calls of nonbonded_patch_set_atoms */

    /* Each has one more cluster, far away and inert, for rows that only fill up a list. */
    float *clusters;
    float *forces; /* vectors x, y and z for each cluster */
    uint16_t *types;
    atomic_bool forces_locked;

    int32_t *atoms;
    uint64_t *cluster_types; /* bit t % 64 for each type t in the cluster */
    uint64_t all_types, all_irregular;
    uint16_t *fixed_lanes; /* for each cluster, the atoms whose pairs with each other are omitted */

    /* For each vector of clusters, the vectors of their boxes' centres and half widths. */
    float *boxes;
    struct box box;

    /* The largest move of an atom in each step, summed: no atom moves further than this grows. */
    double travel;
    bool placed; /* whether the clusters have had coordinates since the atoms changed */

    /* Open addressing from an atom to its slot + 1. */
    uint16_t *slot_table;
    size_t slot_table_size;

    /* The excluded partners of slot s are at [first[s], first[s + 1]): slots for those inside this
     * patch, atoms for the others. */
    int32_t *inside_first, *outside_first;
    int32_t *inside, *outside;
    size_t inside_capacity, outside_capacity;
};

/* A row is b's cluster times the lanes, plus the atom's lane in a's cluster. */
typedef uint16_t plain_row;

/* A row with exclusions or omitted pairs, or with a pair of types that needs the table. Masks have
 * a bit per lane. */
struct special_row {
    plain_row row;
    uint16_t present;     /* without the atom itself, omitted pairs and those of another row */
    uint16_t interacting; /* without the excluded pairs */
    uint16_t cluster : 15, needs_table : 1;
};

/* The rows of one cluster of a. Each kind starts where the one before it ended. */
struct list_entry {
    int cluster;
    int plain_end, masked_end, table_end;
};

struct nonbonded_compute {
    struct nonbonded_patch *a, *b;
    bool self; /* b is a, and the same image of it */
    uint64_t generations[2];

    /* Every row with exclusions or the table, near or far, in the order of a's clusters. Constant
     * between migrations. */
    struct special_row *specials;
    size_t special_count, special_capacity;

    struct list_entry *entries;
    plain_row *rows;
    struct special_row *near_specials;
    uint16_t *touched; /* the clusters of b that have a row */
    int entry_count, touched_count;
    size_t entry_capacity, row_capacity, near_special_capacity, touched_capacity;

    /* As they were at the last search. */
    double travels[2], shift[3];
};

/* Sized for the larger patch of a compute. Only the candidates and the near lanes are not
 * zero between computes. */
struct nonbonded_workspace {
    size_t capacity; /* in slots */
    float *forces[2];
    uint16_t *candidates;
    uint16_t *special_lanes, *near_lanes, *touched; /* for each cluster of b */
    int32_t *special_index;
};

/* The slot of an atom, or -1. */
int patch_find(const struct nonbonded_patch *patch, int32_t atom);
void patch_lock_forces(struct nonbonded_patch *patch);
void patch_unlock_forces(struct nonbonded_patch *patch);

/* Where component or field 0 of a slot is, in an array with that many vectors for each cluster. */
static inline size_t slot_position(int slot, int lanes, int fields)
{
    int lane = slot & (lanes - 1);
    return (size_t)(slot - lane) * fields + lane;
}

static inline bool slot_is_fixed(const struct nonbonded_patch *patch, int slot, int lanes)
{
    return patch->fixed_lanes[slot / lanes] >> slot % lanes & 1;
}

/* A bound on the force between any two atoms of the system that are r apart, in kcal/mol/angstrom.
 */
double reference_greatest_force(const struct system *system, const struct fixed_settings *settings,
                                double r);

void specials_find(struct nonbonded_compute *compute, struct nonbonded_workspace *workspace);

#endif

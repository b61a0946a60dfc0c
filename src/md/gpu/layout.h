/* What the host and the device agree on. This file is also part of the OpenCL source, where it
 * follows potential.h.
 *
 * The patches follow each other in one array of slots, homes first. Each has its atoms, then
 * SUM_SLOTS whose x, y and z hold its sums, then padding up to a whole tile. */
#ifndef MD_GPU_LAYOUT_H
#define MD_GPU_LAYOUT_H

#ifndef __OPENCL_VERSION__
#include "md/nonbonded/potential.h"
#endif

/* The kernels are written for one warp, and no warp waits for another. */
#define WARP_LANES 32
#define CUDA_BLOCK_WARPS 2

#define TILE_ATOMS WARP_LANES
#define CLUSTER_ATOMS 8

/* Electrostatic, van der Waals, then the virial's xx, yy, zz, xy, xz and yz. */
#define SUM_COUNT 8
#define SUM_SLOTS 3

/* Is added to the type of an atom that is marked as fixed. */
#define TYPE_FIXED 0x10000

/* Work is local if all its patches are at home, and remote if it has a proxy. */
#define LOCAL_WORK 0
#define REMOTE_WORK 1
#define LOCALITIES 2

struct device_patch {
    int first_slot, atom_count;
    int first_link[LOCALITIES], link_count[LOCALITIES]; /* at most 27 of each */
};

/* A compute, as its first patch has it: the image of the other patch. */
struct device_link {
    float shift[3]; /* that image's origin less the first patch's */
    int first_slot, atom_count;
    int is_self; /* the pairs within one patch */
};

/* A row of a pair list is one atom against one cluster. From its lowest bit: a bit for each atom of
 * the cluster that excludes it, its link, two flags, and its slot within its patch. */
#define ROW_LINK_SHIFT 8
#define ROW_IN_CLUSTER (1U << 13)
#define ROW_OMITS_FIXED (1U << 14)
#define ROW_SLOT_SHIFT 16

/* A cluster's rows are cut into chunks, so that all warps have about the same work. */
#define CHUNK_ROWS 256

struct device_chunk {
    int cluster, row_count;
    int first_link, sum_slot; /* of the cluster's patch */
    unsigned rows[CHUNK_ROWS];
};

/* What a search counts. The rows of each link follow. */
#define TALLY_CHUNKS 0
#define TALLY_PASSES 1 /* of a warp over the rows */
#define TALLY_LINKS 2

/* Threads that spread one atom's charge, and waves for each thread of the convolution. */
#define SPREAD_LANES 4
#define LANE_WAVES 4

/* A patch's origin on PME's grid, in two parts so that floats resolve it on any grid. */
struct device_anchor {
    int point[3];
    float rest[3];
};

struct device_mesh {
    int size[3], order;
    float reciprocal[3][3];
    float decay, scale; /* pi^2 / beta^2, and 1 / (2 pi V) */
};

/* The first argument of every kernel. Each array is given by its start in its buffer, in 4-byte
 * words and on a 256-byte boundary. */
struct device_layout {
    /* In the system buffer: by atom, by pair of types, and 1 / |b|^2 along each axis in turn. */
    int charges, types, exclusion_first, exclusions, lennard_jones, corrections;
    /* In the plan: an atom or -1 for each slot, a patch for each tile, and the structures above. */
    int atoms, tile_patches, patches, anchors, links;
    /* In the slots' buffer, after x y z q for each: atom and type for each, and a box per tile. */
    int tags, boxes;
    /* Among the accumulators, after those in fixed point: the floats for what is too large. */
    int excess;
    /* In the output, after x y z for each slot and a tile for the mesh's sums. */
    int mesh_forces;
    /* In the mesh's buffer, after the charges in fixed point. */
    int grid, waves;

    int slot_count; /* with that tile, and so the distance from an x to its y among accumulators */
    int type_count;
    int omitted;  /* TYPE_FIXED if pairs of two such atoms are left out, or 0 */
    float reach2; /* the square of the cutoff with the lists' buffer */

    /* Of one launch. */
    int first, end; /* its warps' numbers */
    int locality, chunk_capacity, with_sums;

    struct potential potential;
    struct device_mesh mesh;
};

/* clang-format off */
#define DEVICE_KERNELS(X)                                                                          \
    X(unpack) X(bound) X(search) X(forces) X(forces_and_sums) X(finish)                            \
    X(spread) X(make_real) X(convolve) X(gather)
/* clang-format on */

#endif

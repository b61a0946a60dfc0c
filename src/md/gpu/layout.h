/* What the host and the device agree on. This file is also part of the OpenCL source, so it
 * includes nothing.
 *
 * Each patch is padded to whole tiles, and the patches follow each other with the remote ones
 * first. A work-group has TILE_ATOMS threads and computes the whole force on one group of atoms. */
#ifndef MD_GPU_LAYOUT_H
#define MD_GPU_LAYOUT_H

#define TILE_ATOMS 32
#define GROUP_ATOMS 8
#define TILE_GROUPS (TILE_ATOMS / GROUP_ATOMS)

/* A group's sums: electrostatic, van der Waals, then the virial's xx, yy, zz, xy, xz and yz. */
#define GROUP_SUMS 8

/* A tile's output: x y z of the force on each atom, then the sums of each group. */
#define TILE_OUTPUT (3 * TILE_ATOMS + TILE_GROUPS * GROUP_SUMS)

/* Is added to the type of an atom that is marked as fixed. */
#define TYPE_FIXED 0x10000

struct device_patch {
    int first_tile, tile_count;
    int first_link, link_count;
};

/* An image of a patch whose atoms act on the patch that has this link. A compute of two patches is
 * one link of each. */
struct device_link {
    int first_tile, tile_count;
};

/* Where each array starts in its buffer, in 4-byte words and on a 16-byte boundary. */
struct device_layout {
    /* In the system buffer, by atom or by pair of types. */
    int charges, types, exclusion_first, exclusions, lennard_jones;
    /* In the plan: an atom or -1 for each slot, a patch for each tile, the patches and the links.
     */
    int atoms, tile_patches, patches, links;
    /* In the input, after x y z for each slot: for each link, its origin less its patch's. */
    int shifts;
    /* In the scratch buffer, after x y z q for each slot: atom and type for each slot, centre and
     * half widths for each tile, and for each patch the number of its groups that are done. */
    int tags, boxes, groups_done;

    int type_count;
    int omitted;     /* TYPE_FIXED if pairs of two such atoms are left out, or 0 */
    int first_group; /* of this launch */
    int step;        /* what a patch's flag is set to when its output is complete */
};

#endif

/* How the grid is divided. Every rank works this out alike, without communication.
 *
 * The ranks that transform form rows x columns pencils. The pencil in row i and column j holds:
 *
 *     for the transform along y    x in part i    all y           z in part j
 *     along z                      x in part i    ky in part j    all z
 *     along x                      all x          ky in part j    kz in part i
 *
 * With one column the first two shapes are the same slab. The charges are real, so no negative ky
 * is kept. Nor are the highest ky and kz where Ewald's Gaussian has faded before them, which with a
 * 12 angstrom cutoff leaves less than half of the waves. kz counts through those that are kept. */
#ifndef MD_PME_LAYOUT_H
#define MD_PME_LAYOUT_H

#include "md/pme/pme.h"

struct layout {
    int grid[3], order;
    int ranks, rows, columns;
    int kept_y, kept_z;
};

struct range {
    int first, count;
};

struct pencil {
    int row, column;
    struct range x, z, ky, kz;
};

/* The part of the grid that a rank's atoms touch, unwrapped: it may reach past the grid's end, and
 * where it spans the cell its last order - 1 points repeat its first. */
struct brick {
    int first[3];  /* in the grid */
    int length[3]; /* 0 for a rank without atoms */
};

/* A stretch of one axis that a brick and a pencil share, and where it starts in each. `packed`
 * counts through the runs, for the copy that travels. */
struct run {
    int brick, pencil, packed, length;
};

struct overlap {
    int run_count[3], length[3];
    struct run runs[3][3];
};

struct layout layout_choose(const struct fixed_settings *settings, int ranks);

/* Keeps at least the frequencies up to these sizes. */
void layout_keep(struct layout *layout, int highest_y, int highest_z);

/* The kept kz are the first so many of a transform, and then its last. */
static inline int layout_leading_z(const struct layout *layout)
{
    return (layout->kept_z + 1) / 2;
}

/* Pencils are numbered along their rows, and are spread evenly over the ranks. */
struct pencil layout_pencil(const struct layout *layout, int number);
int layout_rank(const struct layout *layout, int number);

/* The lowest grid point that an atom at the cell's origin touches. It puts the grid's ends at the
 * cell's faces, so that a rank's slab lies where its patches do. */
int layout_shift(const struct layout *layout, int axis);

struct brick layout_brick(const struct layout *layout, const struct pme_region *region);

/* Returns false if they share nothing. */
bool layout_overlap(const struct layout *layout, const struct brick *brick,
                    const struct pencil *pencil, struct overlap *overlap);

static inline int round_up(int value, int unit)
{
    return (value + unit - 1) / unit * unit;
}

#endif

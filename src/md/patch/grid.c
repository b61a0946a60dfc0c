#include "md/patch/grid.h"

#include "md/base/memory.h"

#include <stdlib.h>

/* Larger patches have fewer clusters at their faces, so they are merged up to this many atoms as
 * long as each worker keeps enough of them to be busy while others are on their way. */
enum { GOOD_PATCH_ATOMS = 450, PATCHES_PER_WORKER = 8 };

/* The patches of a system that is mostly empty space are bounded by its atoms. */
enum { FEWEST_MEAN_ATOMS = 4, ALWAYS_ALLOWED_PATCHES = 512 };

static double patch_count(const int size[3])
{
    return (double)size[0] * size[1] * size[2];
}

/* Takes one layer away where the patches are thinnest. Later axes go first, because ranks and PME's
 * slabs divide the first. */
static void coarsen(int size[3], const double widths[3])
{
    int thinnest = -1;
    for (int axis = 2; axis >= 0; axis--)
        if (size[axis] > 1 &&
            (thinnest < 0 || widths[axis] / size[axis] < 0.999 * widths[thinnest] / size[thinnest]))
            thinnest = axis;
    if (thinnest >= 0)
        size[thinnest]--;
}

struct grid grid_choose(const struct cell *cell, const struct grid_request *request)
{
    struct grid grid = {.periodic = cell->periodic[0]};
    double extents[3], widths[3];
    for (int axis = 0; axis < 3; axis++) {
        extents[axis] = 1;
        grid.lower[axis] = -0.5;
        if (!grid.periodic) {
            extents[axis] = fmax(request->highest[axis] - request->lowest[axis], request->reach);
            grid.lower[axis] = (request->lowest[axis] + request->highest[axis] - extents[axis]) / 2;
        }
        widths[axis] = extents[axis] * cell_width(cell, axis);
        grid.size[axis] = (int)fmax(1, fmin(widths[axis] / request->reach, 4096));
    }
    double most = fmax((double)request->atoms / FEWEST_MEAN_ATOMS, ALWAYS_ALLOWED_PATCHES);
    while (patch_count(grid.size) > most)
        coarsen(grid.size, widths);

    /* Only a box of liquid, where every patch is full, is known not to crowd a merged patch. */
    bool filled = request->atoms > 0.05 * cell_volume(cell) && grid.periodic;
    double fewest = fmax((double)request->atoms / GOOD_PATCH_ATOMS,
                         (double)request->workers * PATCHES_PER_WORKER);
    while (filled) {
        struct grid coarser = grid;
        coarsen(coarser.size, widths);
        if (patch_count(coarser.size) < fewest)
            break;
        grid = coarser;
    }
    grid.count = (int)patch_count(grid.size);
    for (int axis = 0; axis < 3; axis++)
        grid.span[axis] = extents[axis] / grid.size[axis];
    return grid;
}

double grid_narrowest(const struct grid *grid, const struct cell *cell)
{
    double narrowest = INFINITY;
    for (int axis = 0; axis < 3; axis++)
        if (grid->size[axis] > 1)
            narrowest = fmin(narrowest, grid->span[axis] * cell_width(cell, axis));
    return narrowest;
}

void grid_place(const struct grid *grid, int patch, int place[3])
{
    place[2] = patch % grid->size[2];
    place[1] = patch / grid->size[2] % grid->size[1];
    place[0] = patch / grid->size[2] / grid->size[1];
}

int grid_locate(const struct grid *grid, const struct cell *cell, struct vector position,
                bool *stray)
{
    struct vector fractions = cell_fractions(cell, position);
    int patch = 0;
    for (int axis = 0; axis < 3; axis++) {
        double along = vector_at(fractions, axis) - grid->lower[axis];
        int size = grid->size[axis];
        along = grid->periodic ? (along - floor(along)) * size : along / grid->span[axis];
        if (along < -1 || along > size + 1)
            *stray = true;
        patch = patch * size + (along >= size ? size - 1 : along > 0 ? (int)along : 0);
    }
    return patch;
}

struct vector grid_centre(const struct grid *grid, int patch)
{
    int place[3];
    grid_place(grid, patch, place);
    return (struct vector){grid->lower[0] + (place[0] + 0.5) * grid->span[0],
                           grid->lower[1] + (place[1] + 0.5) * grid->span[1],
                           grid->lower[2] + (place[2] + 0.5) * grid->span[2]};
}

int grid_above(const struct grid *grid, int patch, int corner)
{
    int place[3], above = 0;
    grid_place(grid, patch, place);
    for (int axis = 0; axis < 3; axis++) {
        int along = place[axis] + (corner >> axis & 1);
        if (along == grid->size[axis] && !grid->periodic)
            return -1;
        above = above * grid->size[axis] + along % grid->size[axis];
    }
    return above;
}

bool grid_pair(const struct grid *grid, int compute, struct grid_pair *pair)
{
    /* Two corners of the block with no step in common: one for each opposite pair of directions. */
    static const int corners[GRID_PAIRS][2] = {{0, 0}, {0, 1}, {0, 2}, {0, 4}, {0, 3},
                                               {0, 5}, {0, 6}, {1, 2}, {1, 4}, {2, 4},
                                               {0, 7}, {1, 6}, {2, 5}, {4, 3}};
    int patch = compute / GRID_PAIRS;
    int from = corners[compute % GRID_PAIRS][0], to = corners[compute % GRID_PAIRS][1];
    double step[3];
    for (int axis = 0; axis < 3; axis++)
        step[axis] = ((to >> axis & 1) - (from >> axis & 1)) * grid->span[axis];
    *pair = (struct grid_pair){.a = grid_above(grid, patch, from),
                               .b = to ? grid_above(grid, patch, to) : -1,
                               .step = {step[0], step[1], step[2]}};
    return pair->a >= 0 && (pair->b >= 0 || !to);
}

struct weighed_patch {
    int patch, place[3];
    int64_t key;
    double weight;
};

static int by_key(const void *left, const void *right)
{
    const struct weighed_patch *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static int longest_axis(const struct weighed_patch patches[], int count)
{
    int longest = 0, greatest = -1;
    for (int axis = 0; axis < 3; axis++) {
        int low = patches[0].place[axis], high = low;
        for (int i = 1; i < count; i++) {
            low = patches[i].place[axis] < low ? patches[i].place[axis] : low;
            high = patches[i].place[axis] > high ? patches[i].place[axis] : high;
        }
        if (high - low > greatest) {
            greatest = high - low;
            longest = axis;
        }
    }
    return longest;
}

/* Recursive bisection. A cut may pass through a layer, so that the shares come out even. */
static void bisect(struct weighed_patch patches[], int count, int first_rank, int ranks,
                   int homes[])
{
    if (ranks == 1 || count <= 1) {
        for (int i = 0; i < count; i++)
            homes[patches[i].patch] = first_rank;
        return;
    }
    int axis = longest_axis(patches, count), lower_ranks = ranks / 2, cut = 0;
    double total = 0;
    for (int i = 0; i < count; i++) {
        patches[i].key = (int64_t)patches[i].place[axis] << 32 | patches[i].patch;
        total += patches[i].weight;
    }
    qsort(patches, count, sizeof *patches, by_key);
    double share = total * lower_ranks / ranks;
    while (cut < count - 1 && (cut == 0 || share >= patches[cut].weight / 2))
        share -= patches[cut++].weight;
    bisect(patches, cut, first_rank, lower_ranks, homes);
    bisect(patches + cut, count - cut, first_rank + lower_ranks, ranks - lower_ranks, homes);
}

void grid_choose_homes(const struct grid *grid, const int64_t atoms[], int ranks, int homes[])
{
    struct weighed_patch *patches = allocate(grid->count, sizeof *patches);
    for (int patch = 0; patch < grid->count; patch++) {
        patches[patch].patch = patch;
        patches[patch].weight = (double)atoms[patch] + 1;
        grid_place(grid, patch, patches[patch].place);
    }
    bisect(patches, grid->count, 0, ranks, homes);
    free(patches);
}

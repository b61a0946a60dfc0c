#include "md/domain/layout.h"

#include "md/base/collective.h"
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/patch/lone_pairs.h"
#include "md/pme/pme.h"

#include <stdlib.h>

/* A pair within the cutoff must lie in neighbouring patches. Hydrogens stay with their parents and
 * atoms drift between migrations, so patches are wider than the cutoff by these lengths, in Å. */
#define HYDROGEN_SLACK 2.5
#define DRIFT_SLACK 1.5

/* How much further than at the start a lone pair's migration group may come to reach. */
#define GROUP_STRETCH 1.1

/* A new grid has this much to spare, so that the piston does not call for one after another. */
#define PISTON_SLACK 0.25

/* How far an atom may be from its patch before PME's brick misses it. */
#define MESH_MARGIN 5.0

/* Beyond this, a float from a patch's centre or a count of cells would no longer do. */
#define FURTHEST_POSITION 1e7

static double least_width(const struct engine *engine)
{
    return engine->fixed.cutoff + HYDROGEN_SLACK + engine->group_slack + DRIFT_SLACK;
}

static int narrow_axis(const struct engine *engine)
{
    for (int axis = 0; axis < 3; axis++)
        if (engine->cell.periodic[axis] && cell_width(&engine->cell, axis) < least_width(engine))
            return axis;
    return -1;
}

void layout_fit_groups(struct engine *engine)
{
    const struct system *system = engine->system;
    struct atom_state *atoms = &engine->atoms;
    if (system->lone_pair_count == 0)
        return;
    lone_pairs_place(system, atoms, 0, atoms->count);
    double reach = 0;
    for (int parent = 0; parent < atoms->count; parent += atoms->group_sizes[parent]) {
        bool follows = false;
        for (int i = parent + 1; i < parent + atoms->group_sizes[parent]; i++) {
            struct vector arm = vector_subtract(atoms->positions[i], atoms->positions[parent]);
            follows |= system->flags[atoms->numbers[i]] & ATOM_FOLLOWER;
            reach = follows ? fmax(reach, vector_length(arm)) : reach;
        }
    }
    collective_reduce(&reach, 1, MPI_DOUBLE, MPI_MAX, engine->comm);
    engine->group_slack = fmax(0, 2 * GROUP_STRETCH * reach - HYDROGEN_SLACK);
}

bool layout_is_stale(const struct engine *engine)
{
    return !engine->layout.homes || narrow_axis(engine) >= 0 ||
           grid_narrowest(&engine->layout.grid, &engine->cell) <
               least_width(engine) + engine->fixed.margin;
}

/* Two atoms may head for each other, so each has half of the slack. PME's margin leaves room for a
 * hydrogen beyond its parent. */
double layout_allowed_drift(const struct engine *engine)
{
    double width = grid_narrowest(&engine->layout.grid, &engine->cell);
    for (int axis = 0; axis < 3; axis++)
        if (engine->cell.periodic[axis])
            width = fmin(width, cell_width(&engine->cell, axis));
    double drift = (width - engine->fixed.cutoff - HYDROGEN_SLACK - engine->group_slack) / 2;
    return engine->pme ? fmin(drift, MESH_MARGIN + engine->fixed.margin - HYDROGEN_SLACK) : drift;
}

static bool find_extent(const struct engine *engine, struct grid_request *request)
{
    const struct atom_state *atoms = &engine->atoms;
    double extremes[2][3] = {{-INFINITY, -INFINITY, -INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
    bool ok = true;
    for (int i = 0; i < atoms->count && ok; i++) {
        double distance = vector_length(vector_subtract(atoms->positions[i], engine->cell.origin));
        if (!(distance < FURTHEST_POSITION))
            ok = fail("atom %d lies %.3g A from the origin, and the limit is %.0e A. Check the "
                      "coordinates.",
                      atoms->numbers[i] + 1, distance, FURTHEST_POSITION);
        struct vector fractions = cell_fractions(&engine->cell, atoms->positions[i]);
        for (int axis = 0; axis < 3; axis++) {
            extremes[0][axis] = fmax(extremes[0][axis], -vector_at(fractions, axis));
            extremes[1][axis] = fmax(extremes[1][axis], vector_at(fractions, axis));
        }
    }
    collective_reduce(extremes, 6, MPI_DOUBLE, MPI_MAX, engine->comm);
    for (int axis = 0; axis < 3; axis++) {
        request->lowest[axis] = -extremes[0][axis];
        request->highest[axis] = extremes[1][axis];
    }
    return failure_agree(ok, engine->comm);
}

bool layout_check_cell(const struct engine *engine)
{
    int axis = narrow_axis(engine);
    return axis < 0 ||
           fail("the cell is %.2f A wide across cellBasisVector%d, and a cutoff of %g A needs "
                "%g A. Use a larger cell or a shorter cutoff.",
                cell_width(&engine->cell, axis), axis + 1, engine->fixed.cutoff,
                least_width(engine));
}

bool layout_choose_grid(struct engine *engine)
{
    if (!layout_check_cell(engine))
        return false;
    struct grid_request request = {
        .reach = least_width(engine) + engine->fixed.margin + PISTON_SLACK,
        .atoms = engine->system->atom_count,
        .workers = engine->threads,
    };
    collective_reduce(&request.workers, 1, MPI_INT, MPI_SUM, engine->comm);
    if (!find_extent(engine, &request))
        return false;

    struct layout *layout = &engine->layout;
    layout_free(layout);
    layout->grid = grid_choose(&engine->cell, &request);
    int patches = layout->grid.count;
    layout->homes = allocate(patches, sizeof *layout->homes);
    layout->populations = allocate(patches + LAYOUT_SPARE_COUNTS, sizeof *layout->populations);
    layout->capacities = allocate(patches, sizeof *layout->capacities);
    layout->owners = allocate(patches, GRID_PAIRS * sizeof *layout->owners);
    return true;
}

static struct pme_region home_region(const struct engine *engine)
{
    const struct grid *grid = &engine->layout.grid;
    struct pme_region region = {.lower = {1, 1, 1}, .upper = {-1, -1, -1}};
    for (int patch = 0; patch < grid->count; patch++) {
        if (engine->layout.homes[patch] != engine->rank)
            continue;
        struct vector centre = grid_centre(grid, patch);
        for (int axis = 0; axis < 3; axis++) {
            double half =
                grid->span[axis] / 2 + (MESH_MARGIN + engine->group_slack + engine->fixed.margin) /
                                           cell_width(&engine->cell, axis);
            region.lower[axis] = fmin(region.lower[axis], vector_at(centre, axis) - half);
            region.upper[axis] = fmax(region.upper[axis], vector_at(centre, axis) + half);
        }
    }
    return region;
}

void layout_choose_ranks(struct engine *engine)
{
    struct layout *layout = &engine->layout;
    grid_choose_homes(&layout->grid, layout->populations, engine->ranks, layout->homes);
    /* The home of a block's corner sees the whole block already, for its bonded terms. */
    for (int compute = 0; compute < layout->grid.count * GRID_PAIRS; compute++)
        layout->owners[compute] = layout->homes[compute / GRID_PAIRS];
    if (engine->pme) {
        struct pme_region region = home_region(engine);
        pme_set_region(engine->pme, &region);
    }
}

void layout_free(struct layout *layout)
{
    free(layout->homes);
    free(layout->populations);
    free(layout->capacities);
    free(layout->owners);
    *layout = (struct layout){0};
}

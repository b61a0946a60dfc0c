/* A step of PME, as stages that each run once their messages have come. */
#include "md/base/fatal.h"
#include "md/base/memory.h"
#include "md/base/timer.h"
#include "md/base/units.h"
#include "md/lanes/choice.h"
#include "md/pme/state.h"

#include <stdlib.h>
#include <string.h>

/* So that a cell that breathes under the piston does not call for one plan after another. */
#define GROWTH_ALLOWED 1.02

/* A stage awaits one side of a hop, works, and sends from a side of the next. */
static const struct stage {
    enum hop awaited_hop;
    enum side awaited_side;
    void (*work)(struct pme *pme);
    enum hop sent_hop;
    enum side sent_side;
} stages[] = {
    {HOP_BRICKS, SIDE_FAR, transform_forward_y, HOP_ROW, SIDE_NEAR},
    {HOP_ROW, SIDE_FAR, transform_forward_z, HOP_COLUMN, SIDE_NEAR},
    {HOP_COLUMN, SIDE_FAR, transform_convolve_x, HOP_COLUMN, SIDE_FAR},
    {HOP_COLUMN, SIDE_NEAR, transform_backward_z, HOP_ROW, SIDE_FAR},
    {HOP_ROW, SIDE_NEAR, transform_backward_y, HOP_BRICKS, SIDE_FAR},
};

enum { STAGE_UNPACK = sizeof stages / sizeof *stages, STAGE_DONE };

struct pme *pme_create(MPI_Comm comm, const struct fixed_settings *settings)
{
    struct pme *pme = allocate(1, sizeof *pme);
    int ranks;
    MPI_Comm_size(comm, &ranks);
    pme->comm = comm;
    pme->layout = layout_choose(settings, ranks);
    pme->beta = settings->ewald_beta;
    pme->coulomb = COULOMB / settings->dielectric;
    pme->spread_kernels = LANES_CHOOSE(spread_kernels);
    pme->solve_kernels = LANES_CHOOSE(solve_kernels);
    pme->stage = STAGE_DONE;
    pme->spreader.order = pme->layout.order;
    memcpy(pme->spreader.grid, pme->layout.grid, sizeof pme->spreader.grid);
    splines_expand(&pme->spreader);

    return pme;
}

static void drop_plan(struct pme *pme)
{
    transform_destroy(pme->transform);
    routes_close(&pme->routes);
    influence_destroy(&pme->influence);
}

void pme_destroy(struct pme *pme)
{
    if (!pme)
        return;
    drop_plan(pme);
    free(pme->spreader.brick);
    free(pme->spreader.reaches);
    free(pme->spreader.corners);
    free(pme->spreader.pme_atoms);
    free(pme);
}

static void make_brick(struct pme *pme)
{
    struct spreader *spreader = &pme->spreader;
    const int *length = pme->brick.length;
    for (int axis = 0; axis < 3; axis++)
        spreader->span[axis] = length[axis] > 0 ? length[axis] - (spreader->order - 1) : 0;
    spreader->row_step = round_up(length[2], 4);
    /* Vectors of eight reach past a plane's last point, and must not touch another thread's plane.
     * An odd number of cache lines keeps an atom's planes in different sets of the cache. */
    int64_t plane_step =
        (((int64_t)length[1] * spreader->row_step + PME_MAX_ORDER + 15) / 16 | 1) * 16;
    if (plane_step * (length[0] + PME_MAX_ORDER) > INT32_MAX)
        die("one rank's share of the PME grid is %d x %d x %d points, which is too many. Use more "
            "ranks or a larger PMEGridSpacing.",
            length[0], length[1], length[2]);
    spreader->plane_step = (int)plane_step;
    /* Even an empty brick has room for the corner that stray atoms are given. */
    spreader->brick = allocate_grid(plane_step * (length[0] > 0 ? length[0] : PME_MAX_ORDER));
}

void pme_set_region(struct pme *pme, const struct pme_region *region)
{
    free(pme->spreader.brick);
    pme->threads = omp_get_max_threads();
    pme->brick = layout_brick(&pme->layout, region);
    make_brick(pme);
    pme->highest[0] = pme->highest[1] = -1;
}

/* A wave with frequency k along a basis vector a has |m| >= k / |a|. */
static int highest_frequency(const struct pme *pme, const struct cell *cell, int axis, double slack)
{
    double highest = slack * vector_length(cell->basis[axis]) * pme->beta * sqrtf(PME_FADED) / M_PI;
    return (int)fmin(highest, 0.5 * pme->layout.grid[axis]);
}

/* Collective if the region is new or the cell has outgrown the waves that are kept. */
static void keep_plan(struct pme *pme, const struct cell *cell)
{
    if (highest_frequency(pme, cell, 1, 1) <= pme->highest[0] &&
        highest_frequency(pme, cell, 2, 1) <= pme->highest[1])
        return;
    drop_plan(pme);
    for (int i = 0; i < 2; i++)
        pme->highest[i] = highest_frequency(pme, cell, i + 1, GROWTH_ALLOWED);
    layout_keep(&pme->layout, pme->highest[0], pme->highest[1]);
    int rank;
    MPI_Comm_rank(pme->comm, &rank);
    for (int number = 0; number < pme->layout.rows * pme->layout.columns; number++)
        if (layout_rank(&pme->layout, number) == rank) {
            pme->has_pencil = true;
            pme->pencil = layout_pencil(&pme->layout, number);
        }
    influence_create(pme);
    routes_open(&pme->routes, pme->comm, &pme->layout, &pme->brick,
                pme->has_pencil ? &pme->pencil : NULL);
    pme->transform = pme->has_pencil ? transform_create(pme) : NULL;
    pme->influence_changed = true;
    pme->round = 0;
}

static void prepare_spreader(struct pme *pme, const struct cell *cell, int count)
{
    struct spreader *spreader = &pme->spreader;
    for (int axis = 0; axis < 3; axis++) {
        int points = layout_shift(&pme->layout, axis) - pme->brick.first[axis];
        spreader->reciprocal[axis] = cell->reciprocal[axis];
        spreader->start[axis] = (double)points / spreader->grid[axis] -
                                vector_dot(cell->reciprocal[axis], cell->origin);
    }
    size_t room = round_up(count, PME_CHUNK);
    spreader->count = count;
    spreader->pme_atoms =
        reserve(spreader->pme_atoms, &pme->pme_atom_capacity, room, sizeof *spreader->pme_atoms);
    spreader->corners =
        reserve(spreader->corners, &pme->corner_capacity, room, sizeof *spreader->corners);
    spreader->reaches = reserve(spreader->reaches, &pme->reach_capacity, room / PME_CHUNK,
                                sizeof *spreader->reaches);
}

static struct range charged_planes(const struct pme *pme, int chunks)
{
    const struct spreader *spreader = &pme->spreader;
    if (chunks == 0 || pme->brick.length[0] == 0)
        return (struct range){0, 0};
    int32_t lowest = INT32_MAX, highest = 0;
    for (const struct reach *reach = spreader->reaches; reach < spreader->reaches + chunks;
         reach++) {
        lowest = reach->lowest < lowest ? reach->lowest : lowest;
        highest = reach->highest > highest ? reach->highest : highest;
    }
    int first = lowest / spreader->plane_step;
    return (struct range){first, highest / spreader->plane_step + spreader->order - first};
}

/* Each thread has planes of its own and spreads whatever touches them. That needs no second grid,
 * and the sums do not depend on the number of threads. */
static int spread(struct pme *pme, const struct vector positions[], const double charges[])
{
    int chunks = (pme->spreader.count + PME_CHUNK - 1) / PME_CHUNK, lost = PME_BEGUN;

#pragma omp parallel num_threads(pme->threads) reduction(max : lost)
    {
#pragma omp for schedule(static)
        for (int chunk = 0; chunk < chunks; chunk++) {
            int atom = pme->spread_kernels->locate(&pme->spreader, chunk, positions, charges);
            lost = atom > lost ? atom : lost;
        }
        struct range planes = charged_planes(pme, chunks);
#pragma omp for schedule(static) nowait
        for (int part = 0; part < pme->threads; part++) {
            int first = planes.first + planes.count * part / pme->threads;
            int end = planes.first + planes.count * (part + 1) / pme->threads;
            if (first < end)
                pme->spread_kernels->spread(&pme->spreader, first, end);
        }
    }
    pme->charged = charged_planes(pme, chunks);
    return lost;
}

/* -Coulomb's constant beta / sqrt(pi) times the sum of q^2. It does not depend on the cell. */
static double self_energy(const struct pme *pme, int count, const double charges[])
{
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int i = 0; i < count; i++)
        squares += charges[i] * charges[i];
    return -pme->coulomb * pme->beta / sqrt(M_PI) * squares;
}

int pme_begin(struct pme *pme, const struct cell *cell, int count, const struct vector positions[],
              const double charges[], bool with_sums)
{
    timer_begin(PHASE_PME_SPREAD);
    keep_plan(pme, cell);
    pme->round++;
    pme->stage = pme->has_pencil ? 0 : STAGE_UNPACK;
    pme->with_sums = with_sums;
    pme->sums = (struct pme_sums){.energy = with_sums ? self_energy(pme, count, charges) : 0};
    influence_set_cell(pme, cell);
    prepare_spreader(pme, cell, count);
    int lost = spread(pme, positions, charges);
    bricks_pack(pme);
    timer_end();
    routes_send(&pme->routes, HOP_BRICKS, SIDE_NEAR);
    return lost;
}

bool pme_advance(struct pme *pme, bool wait)
{
    for (; pme->stage < STAGE_UNPACK; pme->stage++) {
        const struct stage *stage = &stages[pme->stage];
        if (!routes_arrived(&pme->routes, stage->awaited_hop, stage->awaited_side, pme->round,
                            wait))
            return false;
        timer_begin(PHASE_PME_FFT);
        stage->work(pme);
        timer_end();
        routes_send(&pme->routes, stage->sent_hop, stage->sent_side);
    }
    if (pme->stage == STAGE_UNPACK) {
        if (!routes_arrived(&pme->routes, HOP_BRICKS, SIDE_NEAR, pme->round, wait))
            return false;
        timer_begin(PHASE_PME_GATHER);
        bricks_unpack(pme);
        timer_end();
        pme->stage = STAGE_DONE;
    }
    return true;
}

void pme_gather(const struct pme *pme, int first, int count, double weight, struct vector forces[])
{
    pme->spread_kernels->gather(&pme->spreader, first, count, weight, forces);
}

struct pme_sums pme_sums(const struct pme *pme)
{
    return pme->sums;
}

void pme_layout(const struct pme *pme, int *rows, int *columns)
{
    *rows = pme->layout.rows;
    *columns = pme->layout.columns;
}

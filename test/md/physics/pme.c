/* PME against sums over wave vectors that use no grid and no FFT. */
#include "check.h"

#include "md/base/collective.h"
#include "md/base/units.h"
#include "md/pme/pme.h"

#include <complex.h>
#include <stdlib.h>

#define ATOMS 203
#define MOST_POINTS 48

static struct fixed_settings settings = {.pme = true, .ewald_beta = 0.3, .dielectric = 1.5};
static struct vector positions[ATOMS];
static double charges[ATOMS];

struct answer {
    struct pme_sums sums;
    struct vector forces[ATOMS];
};

static double spline(int order, double u)
{
    if (u <= 0 || u >= order)
        return 0;
    if (order == 2)
        return 1 - fabs(u - 1);
    return (u * spline(order - 1, u) + (order - u) * spline(order - 1, u - 1)) / (order - 1);
}

static int frequency(int size, int k)
{
    return 2 * k < size ? k : k - size;
}

/* exp(2 pi i m f), and its derivative by f. */
struct wave {
    double complex value, slope;
};

/* Ewald's sum has the waves themselves; smooth PME has their interpolation by B-splines. */
static void make_waves(int size, double fraction, bool smooth, struct wave waves[])
{
    int order = settings.pme_order;
    double u = fraction * size, point = floor(u), values[8], slopes[8], knots[8];
    for (int j = 0; j < order; j++) {
        values[j] = spline(order, u - point + j);
        slopes[j] = spline(order - 1, u - point + j) - spline(order - 1, u - point + j - 1);
        knots[j] = spline(order, j);
    }
    for (int k = 0; k < size; k++) {
        double complex turn = 2 * M_PI * I * frequency(size, k), norm = 0;
        waves[k] = (struct wave){cexp(turn * fraction), turn * cexp(turn * fraction)};
        if (!smooth)
            continue;
        waves[k] = (struct wave){0};
        int used = order % 2 == 1 && 2 * k == size ? k - 1 : k;
        for (int j = 0; j < order; j++) {
            waves[k].value += values[j] * cexp(turn * (point - j) / size);
            waves[k].slope += size * slopes[j] * cexp(turn * (point - j) / size);
            norm += knots[j] * cexp(2 * M_PI * I * used * j / size);
        }
        waves[k].value /= cabs(norm);
        waves[k].slope /= cabs(norm);
    }
}

/* Gives no virial: that is checked by straining the cell. */
static void sum_waves(const struct cell *cell, const struct vector at[], bool smooth,
                      struct answer *answer)
{
    static struct wave waves[ATOMS][3][MOST_POINTS];
    const int *grid = settings.pme_grid;
    double beta = settings.ewald_beta, coulomb = COULOMB / settings.dielectric;
    *answer = (struct answer){0};
    for (int i = 0; i < ATOMS; i++) {
        answer->sums.energy -= coulomb * beta / sqrt(M_PI) * charges[i] * charges[i];
        for (int axis = 0; axis < 3; axis++)
            make_waves(grid[axis], vector_at(cell_fractions(cell, at[i]), axis), smooth,
                       waves[i][axis]);
    }
    for (int index = 1; index < grid[0] * grid[1] * grid[2]; index++) {
        int k[3] = {index / grid[2] / grid[1], index / grid[2] % grid[1], index % grid[2]};
        struct vector m = {0};
        for (int axis = 0; axis < 3; axis++)
            m = vector_add_scaled(m, frequency(grid[axis], k[axis]), cell->reciprocal[axis]);
        double square = vector_dot(m, m), fade = exp(-M_PI * M_PI * square / (beta * beta));
        if (fade < 1e-11)
            continue;
        double factor = coulomb * fade / (M_PI * cell_volume(cell) * square);
        double complex sum = 0;
        for (int i = 0; i < ATOMS; i++)
            sum += charges[i] * waves[i][0][k[0]].value * waves[i][1][k[1]].value *
                   waves[i][2][k[2]].value;
        answer->sums.energy += factor * creal(sum * conj(sum)) / 2;
        for (int i = 0; i < ATOMS; i++)
            for (int axis = 0; axis < 3; axis++) {
                int b = (axis + 1) % 3, c = (axis + 2) % 3;
                double slope = creal(conj(sum) * waves[i][axis][k[axis]].slope *
                                     waves[i][b][k[b]].value * waves[i][c][k[c]].value);
                answer->forces[i] = vector_add_scaled(
                    answer->forces[i], -factor * charges[i] * slope, cell->reciprocal[axis]);
            }
    }
}

static struct vector strained(const struct tensor *strain, struct vector r)
{
    double moved[3];
    for (int j = 0; j < 3; j++)
        moved[j] = r.x * strain->at[0][j] + r.y * strain->at[1][j] + r.z * strain->at[2][j];
    return vector_add(r, (struct vector){moved[0], moved[1], moved[2]});
}

static void deform(const struct tensor *strain, struct cell *cell, struct vector at[])
{
    struct vector basis[3];
    for (int axis = 0; axis < 3; axis++)
        basis[axis] = strained(strain, cell->basis[axis]);
    cell_set(cell, basis, strained(strain, cell->origin));
    for (int i = 0; i < ATOMS; i++)
        at[i] = strained(strain, positions[i]);
}

/* Along any strain e, dE = -(the sum of W e). */
static void check_virial(const struct cell *cell, const struct tensor *virial)
{
    static struct answer answer;
    struct tensor direction;
    double expected = 0, found = 0, step = 1e-5;
    for (int i = 0; i < 9; i++) {
        direction.at[i / 3][i % 3] = uniform(-1, 1);
        found += direction.at[i / 3][i % 3] * virial->at[i / 3][i % 3];
    }
    for (int sign = -1; sign <= 1; sign += 2) {
        struct tensor strain = {0};
        struct cell moved = *cell;
        struct vector at[ATOMS];
        tensor_add_scaled(&strain, sign * step, &direction);
        deform(&strain, &moved, at);
        sum_waves(&moved, at, true, &answer);
        expected -= sign * answer.sums.energy / (2 * step);
    }
    report("virial", found - expected);
}

/* The cell is cut along `axis` into a slice for each rank but the idle ones. Returns how many atoms
 * are this rank's, and their numbers. */
static int take_slice(const struct cell *cell, int axis, struct pme_region *region, int atoms[])
{
    int rank, ranks, count = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int slices = ranks - option("idle", 0);
    *region = (struct pme_region){0};
    if (rank >= slices)
        return 0;
    *region = (struct pme_region){{-0.55, -0.55, -0.55}, {0.55, 0.55, 0.55}};
    region->lower[axis] = (double)rank / slices - 0.55;
    region->upper[axis] = (rank + 1.0) / slices - 0.45;
    for (int i = 0; i < ATOMS; i++) {
        double way = vector_at(cell_fractions(cell, positions[i]), axis) + 0.5 + 0.04 * sin(i);
        if ((int)((way - floor(way)) * slices) == rank)
            atoms[count++] = i;
    }
    return count;
}

static void run_step(struct pme *pme, const struct cell *cell, int count, const int atoms[],
                     bool with_sums, struct answer *answer)
{
    struct vector at[ATOMS] = {0}, forces[ATOMS] = {0};
    double own[ATOMS] = {0};
    for (int i = 0; i < count; i++) {
        at[i] = positions[atoms[i]];
        own[i] = charges[atoms[i]];
    }
    report("lost", pme_begin(pme, cell, count, at, own, with_sums) != PME_BEGUN);
    if (!pme_advance(pme, false))
        pme_advance(pme, true);
    pme_gather(pme, 0, count / 3, 2, forces);
    pme_gather(pme, count / 3, count - count / 3, 2, forces);
    pme_gather(pme, 0, count, -1, forces);
    *answer = (struct answer){.sums = pme_sums(pme)};
    for (int i = 0; i < count; i++)
        answer->forces[atoms[i]] = forces[i];
}

static void compare(const char *energy, const char *force, const struct answer *found,
                    const struct answer *expected)
{
    report(energy, found->sums.energy - expected->sums.energy);
    for (int i = 0; i < ATOMS; i++)
        report(force, vector_length(vector_subtract(found->forces[i], expected->forces[i])));
}

/* An atom that is nowhere is named, and the ranks carry on in step. */
static void check_stray(struct pme *pme, const struct cell *cell)
{
    struct vector nowhere = {0, NAN, 0};
    report("stray_missed", pme_begin(pme, cell, 1, &nowhere, charges, false) != 0);
    pme_advance(pme, true);
}

void check_pme(void)
{
    static struct answer found, expected;
    settings.pme_order = option("order", 4);
    settings.pme_ranks = option("workers", 0);
    settings.pme_pencils = option("pencils", -1);
    const char *axes[3] = {"x", "y", "z"};
    for (int axis = 0; axis < 3; axis++) {
        settings.pme_grid[axis] = option(axes[axis], 20);
        /* The highest frequency has no sign, and so no one virial: let the waves fade before it. */
        settings.ewald_beta = fmin(settings.ewald_beta, 0.02 * settings.pme_grid[axis]);
    }
    struct cell cell = make_cell(18);
    for (int i = 0; i < ATOMS; i++) {
        struct vector way = {uniform(-2, 2), uniform(-2, 2), uniform(-2, 2)};
        if (i < 4) /* on grid points and on the cell's faces */
            way = (struct vector){0.5 * i - 1, -0.5, 0.25 * i};
        positions[i] = vector_add(cell.origin, cell_displacement(&cell, way));
        charges[i] = uniform(-1, 1);
    }

    struct pme *pme = pme_create(MPI_COMM_WORLD, &settings);
    int rows, columns, atoms[ATOMS];
    pme_layout(pme, &rows, &columns);
    report("rows", rows);
    report("columns", columns);
    for (int axis = 0; axis < 3; axis++) {
        struct pme_region region;
        int count = take_slice(&cell, axis, &region, atoms);
        pme_set_region(pme, &region);
        deform(&(struct tensor){{{-0.2}, {0, -0.2}, {0, 0, -0.2}}}, &cell, positions);
        check_stray(pme, &cell);
        /* Steps follow each other without a barrier, and fill different planes of the bricks. The
         * cell outgrows the waves that were kept, and then changes a little. */
        for (int step = 0; step < 5; step++) {
            if (step == 3)
                deform(&(struct tensor){{{0.25}, {0, 0.25}, {0, 0, 0.25}}}, &cell, positions);
            run_step(pme, &cell, step % 2 ? count : count / 8, atoms, false, &found);
        }
        deform(&(struct tensor){{{0.02}, {0, -0.01}, {0, 0, 0.01}}}, &cell, positions);
        run_step(pme, &cell, count, atoms, true, &found);
        collective_reduce(&found, sizeof found / sizeof(double), MPI_DOUBLE, MPI_SUM,
                          MPI_COMM_WORLD);
        sum_waves(&cell, positions, true, &expected);
        compare("energy", "force", &found, &expected);
    }
    pme_destroy(pme);
    check_virial(&cell, &found.sums.virial);
    sum_waves(&cell, positions, false, &expected);
    compare("ewald_energy", "ewald_force", &found, &expected);
}

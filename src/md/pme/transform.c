/* The Fourier transforms of a pencil, one plane at a time so that each stays in the cache.
 *
 * The real-to-complex step is the one along y. It takes neighbours along z as one complex number
 * and parts their transforms afterwards, which is two to three times as fast as FFTW's own real
 * transforms and leaves every axis to its vectorised complex ones. Plans are estimated, not timed,
 * so that the same input gives the same bits. */
#include "md/base/failure.h"
#include "md/pme/grids.h"
#include "md/pme/state.h"

#include <fftw3.h>
#include <stdlib.h>
#include <string.h>

/* One thread's planes. Padding starts as 0 and stays so. */
struct scratch {
    float *real;     /* [y][z] */
    float *paired;   /* [ky][pair of z], for all ky */
    float *lines;    /* [ky][z] */
    float *spectrum; /* [ky][kz] */
    float *sheet;    /* [kz][kx] */
};

enum way { FORWARD, BACKWARD };

struct transform {
    fftwf_plan along_x[2], along_y[2], along_z[2];
    int real_step, line_step, spectrum_step; /* the floats in a row of those planes */
    int threads;
    struct scratch *scratch;
    float *tables;           /* the influence function, [ky][kz][kx] */
    struct sheet_sums *sums; /* for each ky, to be added in order */
};

/* Plans `count` transforms from `near` to `far` and back. Each is a length, and the steps in
 * complex numbers on the near and the far side. */
static void plan(fftwf_plan plans[2], fftwf_iodim along, fftwf_iodim count, float *near, float *far)
{
    unsigned flags = FFTW_ESTIMATE | FFTW_DESTROY_INPUT;
    plans[FORWARD] = fftwf_plan_guru_dft(1, &along, 1, &count, (fftwf_complex *)near,
                                         (fftwf_complex *)far, FFTW_FORWARD, flags);
    along = (fftwf_iodim){along.n, along.os, along.is};
    count = (fftwf_iodim){count.n, count.os, count.is};
    plans[BACKWARD] = fftwf_plan_guru_dft(1, &along, 1, &count, (fftwf_complex *)far,
                                          (fftwf_complex *)near, FFTW_BACKWARD, flags);
    if (!plans[FORWARD] || !plans[BACKWARD])
        die("FFTW cannot plan a transform of %d points.", along.n);
}

static void run(fftwf_plan plan, float *from, float *to)
{
    fftwf_execute_dft(plan, (fftwf_complex *)from, (fftwf_complex *)to);
}

struct transform *transform_create(const struct pme *pme)
{
    const int *grid = pme->layout.grid;
    const struct pencil *pencil = &pme->pencil;
    struct transform *t = allocate(1, sizeof *t);
    t->real_step = row_width(pencil);
    t->line_step = 2 * round_up(grid[2], 8);
    t->spectrum_step = 2 * round_up(grid[2], 4);
    size_t sheet_size = (size_t)pencil->kz.count * pme->influence.length;
    t->tables = grid_allocate(pencil->ky.count * sheet_size);
    t->sums = allocate(pencil->ky.count, sizeof *t->sums);
    t->threads = pme->threads;
    t->scratch = allocate(t->threads, sizeof *t->scratch);
    for (int thread = 0; thread < t->threads; thread++)
        t->scratch[thread] = (struct scratch){
            .real = allocate((size_t)grid[1] * t->real_step, sizeof(float)),
            .paired = allocate((size_t)grid[1] * t->real_step, sizeof(float)),
            .lines = allocate((size_t)pencil->ky.count * t->line_step, sizeof(float)),
            .spectrum = allocate((size_t)pencil->ky.count * t->spectrum_step, sizeof(float)),
            .sheet = allocate(2 * sheet_size, sizeof(float)),
        };

    const struct scratch *first = t->scratch;
    int pairs = t->real_step / 2;
    plan(t->along_y, (fftwf_iodim){grid[1], pairs, pairs}, (fftwf_iodim){pairs, 1, 1}, first->real,
         first->paired);
    plan(t->along_z, (fftwf_iodim){grid[2], 1, 1},
         (fftwf_iodim){pencil->ky.count, t->line_step / 2, t->spectrum_step / 2}, first->lines,
         first->spectrum);
    plan(t->along_x, (fftwf_iodim){grid[0], (int)plane_step(pencil) / 2, 1},
         (fftwf_iodim){pencil->kz.count, 1, pme->influence.length},
         pme->routes.sides[HOP_COLUMN][SIDE_FAR].all[0].at, first->sheet);
    return t;
}

void transform_destroy(struct transform *transform)
{
    if (!transform)
        return;
    for (int way = FORWARD; way <= BACKWARD; way++) {
        fftwf_destroy_plan(transform->along_x[way]);
        fftwf_destroy_plan(transform->along_y[way]);
        fftwf_destroy_plan(transform->along_z[way]);
    }
    for (int thread = 0; thread < transform->threads; thread++) {
        const struct scratch *scratch = &transform->scratch[thread];
        free(scratch->real);
        free(scratch->paired);
        free(scratch->lines);
        free(scratch->spectrum);
        free(scratch->sheet);
    }
    free(transform->scratch);
    free(transform->sums);
    free(transform->tables);
    free(transform);
}

/* Copies one plane between `whole`, which has all z or all kz, and the parcels that each have a
 * part of them. */
static void share_plane(const struct pme *pme, enum hop hop, int x, struct rows whole,
                        bool outwards)
{
    const struct parcels *parcels = &pme->routes.sides[hop][hop == HOP_ROW ? SIDE_FAR : SIDE_NEAR];
    for (int i = 0; i < parcels->count; i++) {
        const struct parcel *parcel = &parcels->all[i];
        const struct pencil *other = &parcel->pencil;
        struct range range = hop == HOP_ROW ? other->z : other->kz;
        struct rows part = {whole.at + 2 * (size_t)range.first, whole.step};
        struct rows packed = {parcel->at + parcel->floats / pme->pencil.x.count * x,
                              2 * (ptrdiff_t)(hop == HOP_ROW ? row_width : column_width)(other)};
        pme->sheet_kernels->copy_rows(outwards ? packed : part, outwards ? part : packed,
                                      pme->pencil.ky.count, 2 * range.count);
    }
}

/* Between scratch->lines and the near side of HOP_COLUMN, which a lone row uses directly. */
static void transform_z(const struct pme *pme, const struct scratch *scratch, int x, enum way way)
{
    const struct transform *t = pme->transform;
    bool alone = pme->layout.rows == 1;
    struct rows spectrum = {scratch->spectrum, t->spectrum_step};
    if (alone)
        spectrum.at =
            pme->routes.sides[HOP_COLUMN][SIDE_NEAR].all[0].at + x * plane_step(&pme->pencil);
    if (way == FORWARD)
        run(t->along_z[FORWARD], scratch->lines, spectrum.at);
    if (!alone)
        share_plane(pme, HOP_COLUMN, x, spectrum, way == FORWARD);
    if (way == BACKWARD)
        run(t->along_z[BACKWARD], spectrum.at, scratch->lines);
}

/* Between scratch->paired and the near side of HOP_ROW, or scratch->lines for a slab. */
static void pair_columns(const struct pme *pme, const struct scratch *scratch, int x, enum way way)
{
    const struct parcels *parcels = &pme->routes.sides[HOP_ROW][SIDE_NEAR];
    int size = pme->layout.grid[1], width = pme->transform->real_step;
    for (int column = 0; column < pme->layout.columns; column++) {
        const struct parcel *parcel = parcels->count > 0 ? &parcels->all[column] : NULL;
        struct range range = parcel ? parcel->pencil.ky : pme->pencil.ky;
        float *row = parcel ? parcel->at + 2 * (size_t)x * range.count * width : scratch->lines;
        for (int ky = range.first; ky < range.first + range.count; ky++, row += 2 * (size_t)width) {
            float *plus = scratch->paired + (size_t)ky * width;
            float *minus = scratch->paired + (size_t)(ky > 0 ? size - ky : 0) * width;
            if (way == FORWARD)
                pme->sheet_kernels->split(row, plus, minus, width);
            else
                pme->sheet_kernels->merge(row, plus, minus, width);
        }
    }
}

typedef void plane_job(const struct pme *pme, const struct scratch *scratch, int index);

static void for_each(const struct pme *pme, int count, plane_job *job)
{
#pragma omp parallel for schedule(static) num_threads(pme->threads)
    for (int index = 0; index < count; index++)
        job(pme, &pme->transform->scratch[pme_thread()], index);
}

static void forward_y(const struct pme *pme, const struct scratch *scratch, int x)
{
    const struct transform *t = pme->transform;
    memset(scratch->real, 0, (size_t)pme->layout.grid[1] * t->real_step * sizeof(float));
    bricks_add_to_plane(pme, x, (struct rows){scratch->real, t->real_step});
    run(t->along_y[FORWARD], scratch->real, scratch->paired);
    pair_columns(pme, scratch, x, FORWARD);
    if (pme->layout.columns == 1)
        transform_z(pme, scratch, x, FORWARD);
}

static void forward_z(const struct pme *pme, const struct scratch *scratch, int x)
{
    share_plane(pme, HOP_ROW, x, (struct rows){scratch->lines, pme->transform->line_step}, false);
    transform_z(pme, scratch, x, FORWARD);
}

static void convolve_x(const struct pme *pme, const struct scratch *scratch, int index)
{
    const struct transform *t = pme->transform;
    const struct pencil *pencil = &pme->pencil;
    float *columns = pme->routes.sides[HOP_COLUMN][SIDE_FAR].all[0].at +
                     2 * (size_t)index * column_width(pencil);
    struct sheet sheet = {
        .ky = pencil->ky.first + index,
        .first = pencil->kz.first,
        .count = pencil->kz.count,
        .table = t->tables + (size_t)index * pencil->kz.count * pme->influence.length,
        .values = scratch->sheet,
    };
    run(t->along_x[FORWARD], columns, sheet.values);
    if (pme->influence_changed)
        pme->sheet_kernels->tabulate(&pme->influence, &sheet);
    if (pme->with_sums)
        t->sums[index] = pme->sheet_kernels->measure(&pme->influence, &sheet);
    pme->sheet_kernels->multiply(&pme->influence, &sheet);
    run(t->along_x[BACKWARD], sheet.values, columns);
}

static void backward_z(const struct pme *pme, const struct scratch *scratch, int x)
{
    transform_z(pme, scratch, x, BACKWARD);
    share_plane(pme, HOP_ROW, x, (struct rows){scratch->lines, pme->transform->line_step}, true);
}

static void backward_y(const struct pme *pme, const struct scratch *scratch, int x)
{
    const struct transform *t = pme->transform;
    if (pme->layout.columns == 1)
        transform_z(pme, scratch, x, BACKWARD);
    pair_columns(pme, scratch, x, BACKWARD);
    run(t->along_y[BACKWARD], scratch->paired, scratch->real);
    bricks_take_from_plane(pme, x, (struct rows){scratch->real, t->real_step});
}

void transform_forward_y(struct pme *pme)
{
    for_each(pme, pme->pencil.x.count, forward_y);
}

void transform_forward_z(struct pme *pme)
{
    if (pme->layout.columns > 1)
        for_each(pme, pme->pencil.x.count, forward_z);
}

/* E = sum of G |S|^2 / 2, and W = sum of E(m) (1 - 2 (1 / m^2 + pi^2 / beta^2) m (x) m). The sheets
 * hold G / 2 and 2 S, and all but two of them stand for -ky too. */
void transform_convolve_x(struct pme *pme)
{
    for_each(pme, pme->pencil.ky.count, convolve_x);
    pme->influence_changed = false;
    for (int index = 0; pme->with_sums && index < pme->pencil.ky.count; index++) {
        const struct sheet_sums *s = &pme->transform->sums[index];
        int ky = pme->pencil.ky.first + index;
        double weight = ky == 0 || 2 * ky == pme->layout.grid[1] ? 0.25 : 0.5;
        struct tensor virial = {{{s->energy - s->xx, -s->xy, -s->xz},
                                 {-s->xy, s->energy - s->yy, -s->yz},
                                 {-s->xz, -s->yz, s->energy - s->zz}}};
        pme->sums.energy += weight * s->energy;
        tensor_add_scaled(&pme->sums.virial, weight, &virial);
    }
}

void transform_backward_z(struct pme *pme)
{
    if (pme->layout.columns > 1)
        for_each(pme, pme->pencil.x.count, backward_z);
}

void transform_backward_y(struct pme *pme)
{
    for_each(pme, pme->pencil.x.count, backward_y);
}

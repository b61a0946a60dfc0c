/* The Fourier transforms of a pencil, one plane at a time so that each stays in the cache.
 *
 * The real-to-complex step is the one along y. It takes neighbours along z as one complex number
 * and parts their transforms afterwards, which is two to three times as fast as FFTW's own real
 * transforms and leaves every axis to its vectorised complex ones. */
#include "md/base/memory.h"
#include "md/pme/fourier.h"
#include "md/pme/state.h"

#include <stdlib.h>
#include <string.h>

/* One thread's planes. Padding starts as 0 and stays so. */
struct scratch {
    float *real;     /* [y][z] */
    float *paired;   /* [ky][pair of z], for all ky */
    float *lines;    /* [ky][z] */
    float *spectrum; /* [ky][kz] */
    float *slice;    /* [kz][kx] */
    float *spare;
};

enum direction { FORWARD, BACKWARD };

struct transform {
    struct fourier *along_x[2], *along_y[2], *along_z[2];
    int real_step, line_step; /* the floats in a row of those planes */
    int threads;
    struct scratch *scratch;
    float *tables;           /* the influence function, [ky][kz][kx] */
    struct slice_sums *sums; /* for each ky, to be added in order */
};

static void plan(const struct pme *pme, struct fourier *plans[2], int axis, int count,
                 struct steps before, struct steps after)
{
    int length = pme->layout.grid[axis];
    plans[FORWARD] = fourier_create(pme->solve_kernels, length, count, before, after, false);
    plans[BACKWARD] = fourier_create(pme->solve_kernels, length, count, after, before, true);
}

struct transform *transform_create(const struct pme *pme)
{
    const int *grid = pme->layout.grid;
    const struct pencil *pencil = &pme->pencil;
    struct transform *t = allocate(1, sizeof *t);
    t->real_step = row_width(pencil);
    t->line_step = 2 * round_up(grid[2], 8);
    int pairs = t->real_step / 2, line = t->line_step / 2, lines = round_up(pencil->ky.count, 4);
    int columns = column_width(pencil), length = pme->influence.length;
    plan(pme, t->along_y, 1, pairs, (struct steps){pairs, 1}, (struct steps){pairs, 1});
    plan(pme, t->along_z, 2, lines, (struct steps){1, line}, (struct steps){1, line});
    plan(pme, t->along_x, 0, columns, (struct steps){(int)plane_step(pencil) / 2, 1},
         (struct steps){1, length});

    t->tables = allocate_grid((size_t)pencil->ky.count * pencil->kz.count * length);
    t->sums = allocate(pencil->ky.count, sizeof *t->sums);
    t->threads = pme->threads;
    t->scratch = allocate(t->threads, sizeof *t->scratch);
    size_t real_size = (size_t)grid[1] * t->real_step, lines_size = (size_t)lines * t->line_step;
    size_t slice_size = 2 * (size_t)columns * length;
    for (int thread = 0; thread < t->threads; thread++)
        t->scratch[thread] = (struct scratch){
            .real = allocate(real_size, sizeof(float)),
            .paired = allocate(real_size, sizeof(float)),
            .lines = allocate(lines_size, sizeof(float)),
            .spectrum = allocate(lines_size, sizeof(float)),
            .slice = allocate(slice_size, sizeof(float)),
            .spare = allocate(real_size + lines_size + slice_size, sizeof(float)),
        };
    return t;
}

void transform_destroy(struct transform *transform)
{
    if (!transform)
        return;
    for (int direction = FORWARD; direction <= BACKWARD; direction++) {
        fourier_destroy(transform->along_x[direction]);
        fourier_destroy(transform->along_y[direction]);
        fourier_destroy(transform->along_z[direction]);
    }
    for (int thread = 0; thread < transform->threads; thread++) {
        const struct scratch *scratch = &transform->scratch[thread];
        free(scratch->real);
        free(scratch->paired);
        free(scratch->lines);
        free(scratch->spectrum);
        free(scratch->slice);
        free(scratch->spare);
    }
    free(transform->scratch);
    free(transform->sums);
    free(transform->tables);
    free(transform);
}

/* Copies `count` complex numbers of each ky, from `first` in `whole` and from `offset` in a
 * message, which has one pencil's part of them. */
static void share_part(const struct pme *pme, struct rows whole, int first, struct rows packed,
                       int offset, int count, bool outwards)
{
    if (count <= 0)
        return;
    whole.at += 2 * (size_t)first;
    packed.at += 2 * (size_t)offset;
    pme->solve_kernels->copy_rows(outwards ? packed : whole, outwards ? whole : packed,
                                  pme->pencil.ky.count, 2 * count);
}

/* Between scratch->lines and the far side of HOP_ROW. */
static void share_lines(const struct pme *pme, const struct scratch *scratch, int x, bool outwards)
{
    const struct messages *messages = &pme->routes.sides[HOP_ROW][SIDE_FAR];
    struct rows lines = {scratch->lines, pme->transform->line_step};
    for (const struct message *p = messages->all; p < messages->all + messages->count; p++) {
        struct rows packed = {p->at + p->floats / pme->pencil.x.count * x,
                              2 * (ptrdiff_t)row_width(&p->pencil)};
        share_part(pme, lines, p->pencil.z.first, packed, 0, p->pencil.z.count, outwards);
    }
}

/* Between the kept kz of scratch->spectrum and the near side of HOP_COLUMN. */
static void share_spectrum(const struct pme *pme, const struct scratch *scratch, int x,
                           bool outwards)
{
    const struct messages *messages = &pme->routes.sides[HOP_COLUMN][SIDE_NEAR];
    struct rows spectrum = {scratch->spectrum, pme->transform->line_step};
    int leading = layout_leading_z(&pme->layout), gap = pme->layout.grid[2] - pme->layout.kept_z;
    for (const struct message *p = messages->all; p < messages->all + messages->count; p++) {
        struct rows packed = {p->at + plane_step(&p->pencil) * x,
                              2 * (ptrdiff_t)column_width(&p->pencil)};
        int first = p->pencil.kz.first, end = first + p->pencil.kz.count;
        int cut = leading < first ? first : leading < end ? leading : end;
        share_part(pme, spectrum, first, packed, 0, cut - first, outwards);
        share_part(pme, spectrum, cut + gap, packed, cut - first, end - cut, outwards);
    }
    for (int ky = 0; !outwards && ky < pme->pencil.ky.count; ky++)
        memset(spectrum.at + ky * spectrum.step + 2 * (ptrdiff_t)leading, 0,
               gap * sizeof(float[2]));
}

/* Between scratch->lines and the near side of HOP_COLUMN. */
static void transform_z(const struct pme *pme, const struct scratch *scratch, int x,
                        enum direction direction)
{
    if (direction == FORWARD)
        fourier_run(pme->transform->along_z[direction], scratch->lines, scratch->spectrum,
                    scratch->spare);
    share_spectrum(pme, scratch, x, direction == FORWARD);
    if (direction == BACKWARD)
        fourier_run(pme->transform->along_z[direction], scratch->spectrum, scratch->lines,
                    scratch->spare);
}

/* Between scratch->paired and the near side of HOP_ROW, or scratch->lines for a slab. */
static void pair_columns(const struct pme *pme, const struct scratch *scratch, int x,
                         enum direction direction)
{
    const struct messages *messages = &pme->routes.sides[HOP_ROW][SIDE_NEAR];
    int size = pme->layout.grid[1], width = pme->transform->real_step;
    for (int column = 0; column < pme->layout.columns; column++) {
        const struct message *message = messages->count > 0 ? &messages->all[column] : NULL;
        struct range range = message ? message->pencil.ky : pme->pencil.ky;
        float *row = message ? message->at + 2 * (size_t)x * range.count * width : scratch->lines;
        for (int ky = range.first; ky < range.first + range.count; ky++, row += 2 * (size_t)width) {
            float *plus = scratch->paired + (size_t)ky * width;
            float *minus = scratch->paired + (size_t)(ky > 0 ? size - ky : 0) * width;
            if (direction == FORWARD)
                pme->solve_kernels->split(row, plus, minus, width);
            else
                pme->solve_kernels->merge(row, plus, minus, width);
        }
    }
}

typedef void plane_job(const struct pme *pme, const struct scratch *scratch, int index);

static void for_each(const struct pme *pme, int count, plane_job *job)
{
#pragma omp parallel for schedule(static) num_threads(pme->threads)
    for (int index = 0; index < count; index++)
        job(pme, &pme->transform->scratch[omp_get_thread_num()], index);
}

static void forward_y(const struct pme *pme, const struct scratch *scratch, int x)
{
    const struct transform *t = pme->transform;
    memset(scratch->real, 0, (size_t)pme->layout.grid[1] * t->real_step * sizeof(float));
    bricks_add_to_plane(pme, x, (struct rows){scratch->real, t->real_step});
    fourier_run(t->along_y[FORWARD], scratch->real, scratch->paired, scratch->spare);
    pair_columns(pme, scratch, x, FORWARD);
    if (pme->layout.columns == 1)
        transform_z(pme, scratch, x, FORWARD);
}

static void forward_z(const struct pme *pme, const struct scratch *scratch, int x)
{
    share_lines(pme, scratch, x, false);
    transform_z(pme, scratch, x, FORWARD);
}

static void convolve_x(const struct pme *pme, const struct scratch *scratch, int index)
{
    const struct transform *t = pme->transform;
    const struct pencil *pencil = &pme->pencil;
    float *columns = pme->routes.sides[HOP_COLUMN][SIDE_FAR].all[0].at +
                     2 * (size_t)index * column_width(pencil);
    struct slice slice = {
        .ky = pencil->ky.first + index,
        .first = pencil->kz.first,
        .count = pencil->kz.count,
        .table = t->tables + (size_t)index * pencil->kz.count * pme->influence.length,
        .values = scratch->slice,
    };
    fourier_run(t->along_x[FORWARD], columns, slice.values, scratch->spare);
    if (pme->influence_changed)
        pme->solve_kernels->tabulate(&pme->influence, &slice);
    if (pme->with_sums)
        t->sums[index] = pme->solve_kernels->measure(&pme->influence, &slice);
    pme->solve_kernels->multiply(&pme->influence, &slice);
    fourier_run(t->along_x[BACKWARD], slice.values, columns, scratch->spare);
}

static void backward_z(const struct pme *pme, const struct scratch *scratch, int x)
{
    transform_z(pme, scratch, x, BACKWARD);
    share_lines(pme, scratch, x, true);
}

static void backward_y(const struct pme *pme, const struct scratch *scratch, int x)
{
    const struct transform *t = pme->transform;
    if (pme->layout.columns == 1)
        transform_z(pme, scratch, x, BACKWARD);
    int kept = pme->layout.kept_y, faded = pme->layout.grid[1] + 1 - 2 * kept;
    if (faded > 0)
        memset(scratch->paired + (size_t)kept * t->real_step, 0,
               sizeof(float) * faded * t->real_step);
    pair_columns(pme, scratch, x, BACKWARD);
    fourier_run(t->along_y[BACKWARD], scratch->paired, scratch->real, scratch->spare);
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

/* E = sum of G |S|^2 / 2, and W = sum of E(m) (1 - 2 (1 / m^2 + pi^2 / beta^2) m (x) m). The slices
 * hold G / 2 and 2 S, and all but two of them stand for -ky too. */
void transform_convolve_x(struct pme *pme)
{
    for_each(pme, pme->pencil.ky.count, convolve_x);
    pme->influence_changed = false;
    for (int index = 0; pme->with_sums && index < pme->pencil.ky.count; index++) {
        const struct slice_sums *s = &pme->transform->sums[index];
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

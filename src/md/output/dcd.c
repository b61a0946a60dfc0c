/* A DCD file is a series of Fortran records, each between two copies of its length: a header, a
 * title, the number of atoms, and for each frame the cell, all x, all y and all z. */
#include "md/output/dcd.h"

#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/base/units.h"
#include "md/base/vector.h"
#include "md/output/output.h"

#include <errno.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct header {
    int32_t length;
    char magic[4];
    int32_t frames, first_step, period, last_step;
    int32_t unused[5];
    float timestep; /* in TIME_UNIT */
    int32_t has_cell;
    int32_t more_unused[8];
    int32_t charmm_version;
    int32_t length_again;

    int32_t title_length, title_lines;
    char title[2][80];
    int32_t title_length_again;

    int32_t count_length, atom_count, count_length_again;
};

#define MARKER ((off_t)sizeof(int32_t))
#define CELL_BYTES ((off_t)(6 * sizeof(double)))

static void put(struct dcd *dcd, off_t offset, const void *data, size_t size)
{
    for (size_t done = 0; done < size && !dcd->error;) {
        ssize_t count =
            pwrite(fileno(dcd->file), (const char *)data + done, size - done, offset + done);
        if (count >= 0)
            done += count;
        else if (errno != EINTR)
            dcd->error = errno;
    }
}

static void put_integer(struct dcd *dcd, off_t offset, int32_t value)
{
    put(dcd, offset, &value, sizeof value);
}

static bool check(const struct dcd *dcd)
{
    errno = dcd->error;
    return !dcd->error || file_fail(dcd->path.text);
}

bool dcd_open(struct dcd *dcd, const char *path, const struct dcd_layout *layout)
{
    *dcd = (struct dcd){
        .file = file_create(path),
        .path = path_make("%s", path),
        .atom_count = layout->atom_count,
        .period = layout->period,
        .timestep = layout->timestep,
        .has_cell = layout->has_cell,
        .scale = layout->scale,
        .frame_start = sizeof(struct header),
    };
    if (!dcd->file)
        return false;
    struct header header = {
        .length = 84,
        .magic = {'C', 'O', 'R', 'D'},
        .first_step = (int32_t)layout->first_step,
        .period = layout->period,
        .timestep = (float)(layout->timestep / TIME_UNIT),
        .has_cell = layout->has_cell,
        .charmm_version = 24,
        .length_again = 84,
        .title_length = 164,
        .title_lines = 2,
        .title = {"REMARKS CREATED BY WRAITH-MD", "REMARKS"},
        .title_length_again = 164,
        .count_length = 4,
        .atom_count = layout->atom_count,
        .count_length_again = 4,
    };
    for (int line = 0; line < 2; line++)
        for (size_t i = strlen(header.title[line]); i < sizeof header.title[line]; i++)
            header.title[line][i] = ' ';
    put(dcd, 0, &header, sizeof header);
    return check(dcd);
}

void dcd_close(struct dcd *dcd)
{
    if (dcd->file)
        fclose(dcd->file);
    dcd->file = NULL;
}

void dcd_change_interval(struct dcd *dcd, const struct dcd_layout *layout)
{
    dcd->period = layout->period;
    dcd->timestep = layout->timestep;
    float timestep = (float)(layout->timestep / TIME_UNIT);
    put(dcd, offsetof(struct header, timestep), &timestep, sizeof timestep);
    put_integer(dcd, offsetof(struct header, period), layout->period);
    /* Readers take frame n for step first_step + n period. */
    put_integer(dcd, offsetof(struct header, first_step),
                (int32_t)(layout->first_step - (int64_t)dcd->frames * layout->period));
}

/* Where the record of an axis starts. Axis 3 gives the end of the frame. */
static off_t axis_start(const struct dcd *dcd, int axis)
{
    return dcd->frame_start + (dcd->has_cell ? CELL_BYTES + 2 * MARKER : 0) +
           axis * (dcd->atom_count * (off_t)sizeof(float) + 2 * MARKER);
}

static double cosine(struct vector a, struct vector b)
{
    return vector_dot(a, b) / (vector_length(a) * vector_length(b));
}

void dcd_begin_frame(struct dcd *dcd, const struct cell_settings *cell)
{
    if (!dcd->has_cell)
        return;
    const double(*basis)[3] = cell->basis;
    struct vector a = {basis[0][0], basis[0][1], basis[0][2]};
    struct vector b = {basis[1][0], basis[1][1], basis[1][2]};
    struct vector c = {basis[2][0], basis[2][1], basis[2][2]};
    double shape[6] = {vector_length(a), cosine(a, b), vector_length(b),
                       cosine(a, c),     cosine(b, c), vector_length(c)};
    put_integer(dcd, dcd->frame_start, CELL_BYTES);
    put(dcd, dcd->frame_start + MARKER, shape, sizeof shape);
    put_integer(dcd, dcd->frame_start + MARKER + CELL_BYTES, CELL_BYTES);
}

void dcd_write(void *file, int first, int count, double *values)
{
    struct dcd *dcd = file;
    float *column = allocate(count, sizeof(float));
    for (int axis = 0; axis < 3; axis++) {
        for (int i = 0; i < count; i++)
            column[i] = (float)(values[3 * i + axis] * dcd->scale);
        put(dcd, axis_start(dcd, axis) + MARKER + first * (off_t)sizeof(float), column,
            count * sizeof(float));
    }
    free(column);
}

bool dcd_end_frame(struct dcd *dcd, int64_t step)
{
    /* Readers count frames by the file's size, which the last of these markers completes. */
    for (int axis = 0; axis < 3; axis++) {
        put_integer(dcd, axis_start(dcd, axis), dcd->atom_count * sizeof(float));
        put_integer(dcd, axis_start(dcd, axis + 1) - MARKER, dcd->atom_count * sizeof(float));
    }
    if (dcd->error) {
        if (ftruncate(fileno(dcd->file), dcd->frame_start) != 0 && errno != EINVAL)
            say_warning("%s ends with a part of a frame.", dcd->path.text);
        return check(dcd);
    }
    put_integer(dcd, offsetof(struct header, frames), ++dcd->frames);
    put_integer(dcd, offsetof(struct header, last_step), (int32_t)step);
    dcd->last_step = step;
    dcd->frame_start = axis_start(dcd, 3);
    return check(dcd);
}

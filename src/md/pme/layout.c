#include "md/pme/layout.h"

#include <stdint.h>
#include <string.h>

/* Slabs send each value once and pencils twice, but thinner slabs than this make tiny messages. */
#define THINNEST_SLAB 2

static int least(int a, int b)
{
    return a < b ? a : b;
}

struct layout layout_choose(const struct fixed_settings *settings, int ranks)
{
    struct layout layout = {.order = settings->pme_order, .ranks = ranks, .columns = 1};
    const int *grid = memcpy(layout.grid, settings->pme_grid, sizeof layout.grid);
    int most_rows = least(grid[0], grid[2]), most_columns = least(grid[1] / 2 + 1, grid[2] / 2);
    int workers = settings->pme_ranks > 0 ? least(settings->pme_ranks, ranks) : ranks;

    if (settings->pme_pencils > 0) {
        layout.columns = least(settings->pme_pencils, (int)sqrt(workers));
        most_rows = least(most_rows, settings->pme_pencils);
    } else if (settings->pme_pencils < 0 && workers > most_rows / THINNEST_SLAB) {
        layout.columns = (int)sqrt(workers);
    }
    layout.columns = least(layout.columns, most_columns);
    layout.rows = least(workers / layout.columns, most_rows);
    return layout;
}

void layout_keep(struct layout *layout, int highest_y, int highest_z)
{
    /* Every pencil must have some, and the transforms go four at a time anyway. */
    int along_y = highest_y < layout->columns ? layout->columns : highest_y + 1;
    int along_z = 2 * highest_z < layout->rows ? layout->rows : 2 * highest_z + 1;
    layout->kept_y = least(along_y, layout->grid[1] / 2 + 1);
    layout->kept_z = least(round_up(along_z, 4), layout->grid[2]);
}

static struct range part(int total, int parts, int number)
{
    int first = (int)((int64_t)total * number / parts);
    return (struct range){first, (int)((int64_t)total * (number + 1) / parts) - first};
}

struct pencil layout_pencil(const struct layout *layout, int number)
{
    const int *grid = layout->grid;
    int row = number / layout->columns, column = number % layout->columns;
    /* Neighbours along z are transformed as one complex number, and so stay together. */
    struct range pairs = part((grid[2] + 1) / 2, layout->columns, column);
    return (struct pencil){
        .row = row,
        .column = column,
        .x = part(grid[0], layout->rows, row),
        .z = {2 * pairs.first, least(2 * pairs.count, grid[2] - 2 * pairs.first)},
        .ky = part(layout->kept_y, layout->columns, column),
        .kz = part(layout->kept_z, layout->rows, row),
    };
}

int layout_rank(const struct layout *layout, int number)
{
    return part(layout->ranks, layout->rows * layout->columns, number).first;
}

int layout_shift(const struct layout *layout, int axis)
{
    return layout->grid[axis] / 2 - (layout->order - 1) / 2;
}

struct brick layout_brick(const struct layout *layout, const struct pme_region *region)
{
    struct brick brick;
    for (int axis = 0; axis < 3; axis++) {
        if (!(region->upper[axis] > region->lower[axis]))
            return (struct brick){0};
        int size = layout->grid[axis];
        double first = floor(region->lower[axis] * size);
        double span = floor(region->upper[axis] * size) - first + 1;
        first += layout_shift(layout, axis);
        brick.first[axis] = span < size ? (int)(first - size * floor(first / size)) : 0;
        brick.length[axis] = (span < size ? (int)span : size) + layout->order - 1;
    }
    return brick;
}

bool layout_overlap(const struct layout *layout, const struct brick *brick,
                    const struct pencil *pencil, struct overlap *overlap)
{
    const struct range held[3] = {pencil->x, {0, layout->grid[1]}, pencil->z};
    *overlap = (struct overlap){0};
    for (int axis = 0; axis < 3; axis++) {
        /* A brick starts within the grid and is less than twice as long. */
        for (int image = 0; image < 3; image++) {
            int offset = held[axis].first + image * layout->grid[axis] - brick->first[axis];
            int first = offset > 0 ? offset : 0;
            int length = least(offset + held[axis].count, brick->length[axis]) - first;
            if (length <= 0)
                continue;
            overlap->runs[axis][overlap->run_count[axis]++] =
                (struct run){first, first - offset, overlap->length[axis], length};
            overlap->length[axis] += length;
        }
        if (overlap->length[axis] == 0)
            return false;
    }
    return true;
}

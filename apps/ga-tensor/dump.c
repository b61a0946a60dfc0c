#include "dump.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "failure.h"

/* Version 1.0 of the format: ten bytes, then a dictionary padded with spaces. */
enum { HEADER_BYTES = 256, DICTIONARY_BYTES = HEADER_BYTES - 10 };

static void write_header(const struct tensor *tensor, FILE *file)
{
    fprintf(file, "\x93NUMPY%c%c%c%c", 1, 0, DICTIONARY_BYTES, 0);
    int used = fprintf(file, "{'descr': '%cf8', 'fortran_order': False, 'shape': (",
                       __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>');
    for (int i = 0; i < tensor->axes.count; i++)
        used += fprintf(file, "%" PRId64 ",", tensor->tiling.whole.length[i]);
    fprintf(file, "%-*s\n", DICTIONARY_BYTES - used - 1, ")}");
}

static bool write_tile(const struct tensor *tensor, const struct box *box, const double *tile,
                       FILE *file)
{
    struct rows rows = tensor_first_row(tensor, box);
    size_t width = rows.width;
    do {
        if (fseeko(file, HEADER_BYTES + rows.offset * sizeof *tile, SEEK_SET) != 0 ||
            fwrite(tile, sizeof *tile, width, file) != width)
            return false;
        tile += width;
    } while (tensor_next_row(&rows));
    return true;
}

static bool write_tensor(const struct tensor *tensor, const char *path)
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    write_header(tensor, file);
    double *tile = allocate(box_volume(&tensor->tiling.largest, &tensor->axes), sizeof *tile);
    int64_t tiles = tiling_count(&tensor->tiling, &tensor->axes);
    bool written = true;
    for (int64_t number = 0; written && number < tiles; number++) {
        struct box box = tiling_box(&tensor->tiling, &tensor->axes, number);
        tensor_get(tensor, &box, tile);
        written = write_tile(tensor, &box, tile, file);
    }
    free(tile);
    return fclose(file) == 0 && written;
}

bool dump(const struct tensor tensors[TENSOR_COUNT], const char *folder)
{
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return fail("cannot make the folder '%s': %s", folder, strerror(errno));
    for (enum tensor_name name = TENSOR_A; name < TENSOR_COUNT; name++) {
        char path[PATH_MAX + sizeof "/a.npy"];
        snprintf(path, sizeof path, "%s/%c.npy", folder, 'a' + name);
        if (!write_tensor(&tensors[name], path))
            return fail("cannot write '%s': %s", path, strerror(errno));
    }
    return true;
}

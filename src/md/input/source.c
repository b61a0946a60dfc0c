#include "source.h"

#include "md/base/failure.h"
#include "md/input/demo.h"
#include "md/input/pdb.h"

#include <byteswap.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RANGE_ATOMS 65536

/* In angstrom. Beyond it, a double no longer places an atom to 1e-7 angstrom. */
#define FARTHEST 1e8

struct source {
    enum { SOURCE_PDB, SOURCE_BINARY, SOURCE_DEMO } kind;
    char *path;
    int atom_count;
    double scale;
    struct text text;
    gzFile binary;
    bool swapped; /* the file has the other byte order */
};

static bool read_pdb(struct source *source, int first, int count, double *values)
{
    struct text *text = &source->text;
    if (first == 0 && text->file)
        text_close(text);
    if (first == 0 && !text_open(text, source->path))
        return false;
    for (int i = 0; i < count; i++)
        if (!pdb_next_atom(text, first + i, source->atom_count) ||
            !pdb_position(text, values + 3 * i))
            return false;
    return first + count < source->atom_count || pdb_finish(text, source->atom_count);
}

/* NAMD's binary files hold a 32-bit count of atoms, then three doubles for each. */
static bool start_binary(struct source *source)
{
    if (source->binary)
        gzclose(source->binary);
    source->binary = open_maybe_gzipped(source->path);
    if (!source->binary)
        return false;
    uint32_t count, expected = source->atom_count;
    if (gzread(source->binary, &count, sizeof count) != sizeof count)
        return fail("%s: the file is empty or cannot be read.", source->path);
    source->swapped = count != expected;
    if (count == expected || bswap_32(count) == expected)
        return true;

    count = bswap_32(count) < count ? bswap_32(count) : count;
    if (count > SYSTEM_MAX_ATOMS)
        return fail("%s: this is not one of NAMD's binary files. For a PDB file, use `coordinates` "
                    "or `velocities`.",
                    source->path);
    return fail("%s: the file has %u atoms, but the structure has %u.", source->path, count,
                expected);
}

static bool read_binary(struct source *source, int first, int count, double *values)
{
    if (first == 0 && !start_binary(source))
        return false;
    size_t read = gzfread(values, 3 * sizeof(double), count, source->binary);
    if (read < (size_t)count)
        return fail("%s: the file is cut short or damaged after %zu of %d atoms.", source->path,
                    first + read, source->atom_count);
    for (int i = 0; i < 3 * count; i++) {
        if (source->swapped) {
            uint64_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            bits = bswap_64(bits);
            memcpy(&values[i], &bits, sizeof bits);
        }
        if (!(fabs(values[i]) < FARTHEST))
            return fail("%s: atom %d has the value %g.", source->path, first + i / 3 + 1,
                        values[i]);
    }
    if (first + count == source->atom_count && gzgetc(source->binary) != -1)
        return fail("%s: the file goes on after its %d atoms.", source->path, source->atom_count);
    return true;
}

static bool read_range(struct source *source, int first, int count, double *values)
{
    if (source->kind == SOURCE_DEMO) {
        demo_positions(source->atom_count, first, count, values);
        return true;
    }
    if (!(source->kind == SOURCE_PDB ? read_pdb : read_binary)(source, first, count, values))
        return false;
    for (int i = 0; i < 3 * count; i++)
        values[i] *= source->scale;
    return true;
}

static struct source *open_file(struct source settings, const char *path)
{
    struct source *source = allocate(1, sizeof *source);
    *source = settings;
    source->path = copy_string(path);

    double *values = allocate(RANGE_ATOMS, 3 * sizeof(double));
    bool good = true;
    for (int first = 0; good && first < source->atom_count; first += RANGE_ATOMS) {
        int left = source->atom_count - first;
        good = read_range(source, first, left < RANGE_ATOMS ? left : RANGE_ATOMS, values);
    }
    free(values);
    if (good)
        return source;
    source_close(source);
    return NULL;
}

struct source *source_open_pdb(const char *path, int atom_count, double scale)
{
    return open_file((struct source){SOURCE_PDB, .atom_count = atom_count, .scale = scale}, path);
}

struct source *source_open_binary(const char *path, int atom_count, double scale)
{
    return open_file((struct source){SOURCE_BINARY, .atom_count = atom_count, .scale = scale},
                     path);
}

struct source *source_open_demo(int atom_count)
{
    struct source *source = allocate(1, sizeof *source);
    source->kind = SOURCE_DEMO;
    source->atom_count = atom_count;
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->text.file)
        text_close(&source->text);
    if (source->binary)
        gzclose(source->binary);
    free(source->path);
    free(source);
}

void source_read(struct source *source, int first, int count, double *values)
{
    if (!read_range(source, first, count, values))
        die("%s The file has changed since it was checked.", failure);
}

int source_range_end(const struct system *system, int first)
{
    int end = system->atom_count - first < RANGE_ATOMS ? system->atom_count : first + RANGE_ATOMS;
    for (int atom = first; atom < end; atom++) {
        int group = system->group_of[atom];
        for (int i = system->group_first[group]; i < system->group_first[group + 1]; i++)
            if (system->group_atoms[i] >= end)
                end = system->group_atoms[i] + 1;
    }
    return end;
}

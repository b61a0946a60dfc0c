#include "md/readers/source.h"

#include "md/base/failure.h"
#include "md/base/fatal.h"
#include "md/base/memory.h"
#include "md/readers/binary.h"
#include "md/readers/inpcrd.h"
#include "md/readers/pdb.h"

#include <stdlib.h>

#define RANGE_ATOMS 65536

struct source {
    bool (*read)(struct source *source, int first, int count, double *values);
    source_generator *generate; /* if not NULL, there is no file */
    char *path;
    int atom_count;
    double scale;
    struct text text;
    struct binary binary;
};

static bool read_pdb(struct source *source, int first, int count, double *values)
{
    struct text *text = &source->text;
    if (first == 0 && text->file)
        text_close(text);
    if (first == 0 && !text_open(text, source->path, TEXT_COORDINATES))
        return false;
    for (int i = 0; i < count; i++)
        if (!pdb_next_atom(text, first + i, source->atom_count) ||
            !pdb_position(text, values + 3 * i))
            return false;
    return first + count < source->atom_count || pdb_finish(text, source->atom_count);
}

static bool read_binary(struct source *source, int first, int count, double *values)
{
    struct binary *binary = &source->binary;
    if (first == 0)
        binary_close(binary);
    return (first > 0 || binary_open(binary, source->path, source->atom_count)) &&
           binary_read(binary, count, values);
}

static bool read_inpcrd(struct source *source, int first, int count, double *values)
{
    struct text *text = &source->text;
    if (first == 0 && text->file)
        text_close(text);
    bool good = first > 0 || inpcrd_open(text, source->path, source->atom_count);
    for (int i = 0; good && i < count; i++)
        good = inpcrd_position(text, first + i, values + 3 * i);
    return good;
}

static bool read_range(struct source *source, int first, int count, double *values)
{
    if (source->generate) {
        source->generate(source->atom_count, first, count, values);
        return true;
    }
    if (!source->read(source, first, count, values))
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

    int longest = source->atom_count < RANGE_ATOMS ? source->atom_count : RANGE_ATOMS;
    double *values = allocate(longest, 3 * sizeof(double));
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
    return open_file((struct source){read_pdb, .atom_count = atom_count, .scale = scale}, path);
}

struct source *source_open_binary(const char *path, int atom_count, double scale)
{
    return open_file((struct source){read_binary, .atom_count = atom_count, .scale = scale}, path);
}

struct source *source_open_inpcrd(const char *path, int atom_count)
{
    return open_file((struct source){read_inpcrd, .atom_count = atom_count, .scale = 1}, path);
}

struct source *source_open_generator(source_generator *generate, int atom_count)
{
    struct source *source = allocate(1, sizeof *source);
    source->generate = generate;
    source->atom_count = atom_count;
    return source;
}

void source_close(struct source *source)
{
    if (!source)
        return;
    if (source->text.file)
        text_close(&source->text);
    binary_close(&source->binary);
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

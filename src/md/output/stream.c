#include "md/output/stream.h"

#include "md/base/cell.h"
#include "md/base/memory.h"

#include <stdlib.h>

#define RANGE_ATOMS 65536

void stream_init(struct stream *stream, const struct system *system, bool is_root)
{
    *stream = (struct stream){.system = system, .is_root = is_root};
    stream->ends = allocate(system->atom_count / RANGE_ATOMS + 1, sizeof(int));
    int end = system->atom_count, lowest = end;
    for (int atom = end - 1; atom >= 0; atom--) {
        if (system->molecule_of[atom] < lowest)
            lowest = system->molecule_of[atom];
        if (lowest < atom || (end - atom < RANGE_ATOMS && atom > 0))
            continue;
        stream->ends[stream->range_count++] = end;
        if (end - atom > stream->longest)
            stream->longest = end - atom;
        end = atom;
    }
}

void stream_free(struct stream *stream)
{
    free(stream->ends);
}

/* As in NAMD, a molecule's place is the mean of its atoms' positions. */
static void wrap_range(const struct system *system, const struct cell_settings *given,
                       const struct wrap_rule *rule, int first, int count, double *values)
{
    struct cell cell;
    struct vector basis[3] = {vector_of(given->basis[0]), vector_of(given->basis[1]),
                              vector_of(given->basis[2])};
    if (!cell_set(&cell, basis, vector_of(given->origin)))
        return;
    struct molecule {
        struct vector sum, shift;
        int size;
    } *molecules = allocate(count, sizeof *molecules);
    for (int i = 0; i < count; i++) {
        struct molecule *molecule = &molecules[system->molecule_of[first + i] - first];
        molecule->sum = vector_add(molecule->sum, vector_of(values + 3 * i));
        molecule->size++;
    }
    for (int i = 0; i < count; i++) {
        struct molecule *molecule = &molecules[system->molecule_of[first + i] - first];
        if (molecule == &molecules[i] && (rule->all || system->flags[first + i] & ATOM_WATER))
            molecule->shift = cell_wrapping_shift(
                &cell, vector_scale(1.0 / molecule->size, molecule->sum), rule->nearest);
        for (int axis = 0; axis < 3; axis++)
            values[3 * i + axis] += vector_at(molecule->shift, axis);
    }
    free(molecules);
}

void stream_atoms(const struct stream *stream, const struct atom_reader *atoms,
                  enum atom_field field, const struct cell_settings *cell,
                  const struct wrap_rule *wrap, struct sink sink)
{
    double *values = stream->is_root ? allocate(stream->longest, 3 * sizeof(double)) : NULL;
    for (int range = stream->range_count - 1, first = 0; range >= 0;
         first = stream->ends[range--]) {
        int count = stream->ends[range] - first;
        atoms->fetch(atoms->engine, field, first, count, values);
        if (!values || !sink.write)
            continue;
        if (field == FIELD_POSITION && wrap && (wrap->all || wrap->water) && cell->periodic)
            wrap_range(stream->system, cell, wrap, first, count, values);
        sink.write(sink.file, first, count, values);
    }
    free(values);
}

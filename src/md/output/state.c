#include "md/output/state.h"

#include "md/base/units.h"
#include "md/output/file_set.h"
#include "md/readers/pdb.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

struct atom_file {
    FILE *file; /* NULL off rank 0 and after an earlier failure */
    int atom_count;
    double scale;
    struct text records;             /* of the PDB file that is copied */
    const struct atom_label *labels; /* in the place of that file */
    int error;                       /* the first errno */
};

static void write_binary(void *context, int first, int count, double *values)
{
    struct atom_file *out = context;
    if (first == 0)
        fwrite(&(int32_t){out->atom_count}, sizeof(int32_t), 1, out->file);
    for (int i = 0; i < 3 * count; i++)
        values[i] *= out->scale;
    if (fwrite(values, 3 * sizeof(double), count, out->file) < (size_t)count && !out->error)
        out->error = errno;
}

/* Gives up decimals rather than spill into the next column. */
static void print_column(FILE *file, double value)
{
    int decimals = 3;
    while (decimals > 0 && snprintf(NULL, 0, "%.*f", decimals, value) > 8)
        decimals--;
    fprintf(file, "%8.*f", decimals, value);
}

static void write_pdb(void *context, int first, int count, double *values)
{
    struct atom_file *out = context;
    struct text *records = &out->records;
    for (int i = 0; i < count && pdb_next_atom(records, first + i, out->atom_count); i++) {
        fprintf(out->file, "%-*.*s", PDB_COORDINATES_START, PDB_COORDINATES_START, records->line);
        for (int axis = 0; axis < 3; axis++)
            print_column(out->file, values[3 * i + axis] * out->scale);
        bool has_tail = records->length > PDB_COORDINATES_END;
        fprintf(out->file, "%s\n", has_tail ? records->line + PDB_COORDINATES_END : "");
    }
    if (first + count == out->atom_count)
        fputs("END\n", out->file);
}

static void write_labelled(void *context, int first, int count, double *values)
{
    struct atom_file *out = context;
    for (int i = 0; i < count; i++) {
        const struct atom_label *label = &out->labels[first + i];
        bool is_short = label->name[3] == ' '; /* and so starts a column later */
        fprintf(out->file, "ATOM  %5d %4.*s %.4s %4d    ", (first + i + 1) % 100000, 4 - is_short,
                label->name, label->residue, label->residue_number % 10000);
        for (int axis = 0; axis < 3; axis++)
            print_column(out->file, values[3 * i + axis] * out->scale);
        fputs("  1.00  0.00\n", out->file);
    }
    if (first + count == out->atom_count)
        fputs("END\n", out->file);
}

/* Takes part in the streaming even without a file, and then fails. */
static bool write_field(const struct stream *stream, const struct atom_reader *atoms,
                        enum atom_field field, const struct cell_settings *cell,
                        const struct state_form *form, FILE *file, const char *path)
{
    bool binary = !form->as_pdb, copied = !binary && form->pdb_template;
    struct atom_file out = {file, stream->system->atom_count, .scale = 1,
                            .labels = stream->system->labels};
    if (field == FIELD_VELOCITY)
        out.scale = binary ? TIME_UNIT : PDB_TIME_UNIT;
    bool good = file && (!copied || text_open(&out.records, form->pdb_template, TEXT_COORDINATES));

    struct sink sink = {binary ? write_binary : copied ? write_pdb : write_labelled, &out};
    stream_atoms(stream, atoms, field, cell, form->wrap, good ? sink : (struct sink){0});

    if (good && copied)
        good = text_close(&out.records);
    if (file)
        good &= file_close(file, path);
    errno = out.error;
    return out.error ? file_fail(path) : good;
}

static FILE *open_draft(const char *name, enum set_member member)
{
    FILE *file = fopen(file_set_draft(name, member).text, "we");
    if (!file)
        file_fail(file_set_path(name, member).text);
    return file;
}

static bool write_cell(const char *name, int64_t step, const struct cell_settings *cell)
{
    FILE *file = open_draft(name, SET_CELL);
    if (!file)
        return false;
    state_print_labels(file, "configuration restart", cell);
    state_print_cell(file, step, cell);
    return file_close(file, file_set_path(name, SET_CELL).text);
}

bool state_write(const struct stream *stream, const struct atom_reader *atoms, int64_t step,
                 const struct cell_settings *cell, const struct state_form *form)
{
    const char *name = stream->is_root ? form->name : "";
    bool good = stream->is_root && file_set_begin(name);
    for (enum set_member member = SET_POSITIONS; member <= SET_VELOCITIES; member++)
        good = write_field(stream, atoms, member == SET_POSITIONS ? FIELD_POSITION : FIELD_VELOCITY,
                           cell, form, good ? open_draft(name, member) : NULL,
                           file_set_path(name, member).text);
    if (!stream->is_root)
        return true;
    if (good && write_cell(name, step, cell))
        return file_set_commit(name, form->backup);
    file_set_abandon(name);
    return false;
}

bool state_write_forces(const struct stream *stream, const struct atom_reader *atoms,
                        const struct state_form *form)
{
    struct path path = path_make("%s.force", stream->is_root ? form->name : "");
    FILE *file = stream->is_root ? file_create(path.text) : NULL;
    return write_field(stream, atoms, FIELD_FORCE, NULL, form, file, path.text) || !stream->is_root;
}

void state_print_labels(FILE *file, const char *kind, const struct cell_settings *cell)
{
    fprintf(file, "# NAMD extended system %s file\n#$LABELS step %s\n", kind,
            cell->periodic
                ? "a_x a_y a_z b_x b_y b_z c_x c_y c_z o_x o_y o_z s_x s_y s_z s_u s_v s_w"
                : "o_x o_y o_z");
}

/* With as few digits as read back to the same number, so that a restart loses nothing. */
static void print_exactly(FILE *file, const double *values, int count)
{
    for (int i = 0; i < count; i++) {
        char text[32];
        int digits = 15;
        do
            snprintf(text, sizeof text, "%.*g", digits++, values[i]);
        while (digits <= 17 && strtod(text, NULL) != values[i]);
        fprintf(file, " %s", text);
    }
}

void state_print_cell(FILE *file, int64_t step, const struct cell_settings *cell)
{
    fprintf(file, "%" PRId64, step);
    for (int i = 0; cell->periodic && i < 3; i++)
        print_exactly(file, cell->basis[i], 3);
    print_exactly(file, cell->origin, 3);
    print_exactly(file, cell->strain_rate, cell->periodic ? 6 : 0);
    fputc('\n', file);
}

/* CHARMM's parameter files, and the stream files that wrap them in topologies and commands. As in
 * NAMD, `return` ends the file, unless a topology holds it, and no other command is carried out. */
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/readers/structure.h"

#include <stdlib.h>
#include <string.h>

enum section { IGNORED, TOPOLOGY, BONDS, ANGLES, DIHEDRALS, IMPROPERS, CMAPS, NONBONDED, NBFIX };

struct reader {
    struct text text;
    struct force_field *field;
    enum section section;
    bool ended;             /* the section has had its END */
    bool in_other_block;    /* after a READ of anything but parameters, until its END */
    bool returned;          /* the rest of the file does not count */
    bool warned;            /* of a command */
    struct cmap_grid *grid; /* one that still lacks values */
    int grid_filled;
};

static bool read_bond(struct reader *reader)
{
    double values[2];
    if (!text_numbers(&reader->text, 2, 2, values, "a bond: two types, force constant and length"))
        return false;
    struct force_field *field = reader->field;
    struct bond_type *bond = force_field_entry(field, &field->bonds, reader->text.words, 2);
    *bond = (struct bond_type){values[0], values[1]};
    return true;
}

static bool read_angle(struct reader *reader)
{
    double values[4] = {0};
    if (!text_numbers(&reader->text, 3, reader->text.word_count > 5 ? 4 : 2, values,
                      "an angle: three types, force constant, angle, and perhaps two numbers for "
                      "Urey-Bradley"))
        return false;
    struct force_field *field = reader->field;
    struct angle_type *angle = force_field_entry(field, &field->angles, reader->text.words, 3);
    *angle = (struct angle_type){values[0], values[1] * DEGREE, values[2], values[3]};
    return true;
}

/* A dihedral keeps one term for each multiplicity, from whichever lines and files. An improper has
 * only the term of its last line. */
static bool read_torsion(struct reader *reader, struct table *table)
{
    if (reader->text.word_count < 7)
        return text_fail(&reader->text, "the line is too short for a torsion: four types, force "
                                        "constant, multiplicity and phase.");
    struct torsion_type *torsion = force_field_entry(reader->field, table, reader->text.words, 4);
    if (reader->section == IMPROPERS)
        torsion->count = 0;
    return force_field_read_term(&reader->text, 4, torsion, true);
}

static bool read_cmap(struct reader *reader)
{
    struct text *text = &reader->text;
    long size;
    if (text->word_count < 9 || !parse_integer(text->words[8], &size) || size < 4 || size > 360)
        return text_fail(text, "expected a CMAP: eight types and a grid size from 4 to 360.");
    struct cmap_grid *grid =
        force_field_entry(reader->field, &reader->field->cmaps, text->words, 8);
    free(grid->values);
    *grid = (struct cmap_grid){size, allocate(size * size, sizeof(double))};
    reader->grid = grid;
    reader->grid_filled = 0;
    return true;
}

static bool read_cmap_values(struct reader *reader)
{
    struct text *text = &reader->text;
    int wanted = reader->grid->size * reader->grid->size;
    if (reader->grid_filled + text->word_count > wanted)
        return text_fail(text, "the CMAP grid has more than its %d values.", wanted);
    if (!text_numbers(text, 0, text->word_count, reader->grid->values + reader->grid_filled,
                      "more values for the CMAP grid"))
        return false;
    reader->grid_filled += text->word_count;
    if (reader->grid_filled == wanted)
        reader->grid = NULL;
    return true;
}

static bool read_nonbonded(struct reader *reader)
{
    double values[6];
    int count = reader->text.word_count > 4 ? 6 : 3;
    if (!text_numbers(&reader->text, 1, count, values,
                      "a type, then 0, epsilon and Rmin/2, and perhaps the same for 1-4 pairs"))
        return false;
    struct lj_atom atom = {-values[1], values[2], -values[count - 2], values[count - 1]};
    force_field_add_lj(reader->field, &reader->text, 0, atom);
    return true;
}

static bool read_nbfix(struct reader *reader)
{
    double values[4];
    int count = reader->text.word_count > 4 ? 4 : 2;
    if (!text_numbers(&reader->text, 2, count, values,
                      "an NBFIX: two types, Emin and Rmin, and perhaps the same for 1-4 pairs"))
        return false;
    force_field_add_nbfix(reader->field, &reader->text, 0, lj_from_well(-values[0], values[1]),
                          lj_from_well(-values[count - 2], values[count - 1]));
    return true;
}

/* Old PSF files give each atom's type as the number on its MASS line. */
static void read_mass(struct reader *reader)
{
    long code;
    if (reader->text.word_count < 3 || !parse_integer(reader->text.words[1], &code) || code <= 0 ||
        code > INT32_MAX)
        return;
    struct table *codes = &reader->field->codes;
    union key key = {.types = {code}};
    int *type = table_value(codes, table_add(codes, &key));
    *type = force_field_type(reader->field, reader->text.words[2]);
}

static bool is_one_of(const char *word, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (strncmp(word, *prefixes, 4) == 0)
            return true;
    return false;
}

/* CHARMM looks at the first four letters of a keyword. */
static bool find_heading(const char *word, enum section *section)
{
    static const struct {
        const char *word;
        enum section section;
    } headings[] = {
        {"ATOM", IGNORED},   {"BOND", BONDS},     {"ANGL", ANGLES},    {"THET", ANGLES},
        {"DIHE", DIHEDRALS}, {"PHI", DIHEDRALS},  {"IMPR", IMPROPERS}, {"IMPH", IMPROPERS},
        {"CMAP", CMAPS},     {"NONB", NONBONDED}, {"NBON", NONBONDED}, {"NBFI", NBFIX},
        {"HBON", IGNORED},   {"EQUI", IGNORED},   {"THOL", IGNORED},   {"NBTH", IGNORED},
        {"NBTA", IGNORED},   {"RESI", TOPOLOGY},  {"PRES", TOPOLOGY},
    };
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++)
        if (strncmp(word, headings[i].word, 4) == 0) {
            *section = headings[i].section;
            return true;
        }
    return false;
}

static bool read_entry(struct reader *reader)
{
    switch (reader->section) {
    case BONDS:
        return read_bond(reader);
    case ANGLES:
        return read_angle(reader);
    case DIHEDRALS:
        return read_torsion(reader, &reader->field->dihedrals);
    case IMPROPERS:
        return read_torsion(reader, &reader->field->impropers);
    case CMAPS:
        return read_cmap(reader);
    case NONBONDED:
        return read_nonbonded(reader);
    case NBFIX:
        return read_nbfix(reader);
    default:
        return true;
    }
}

/* Entries end in two numbers, which tells them from commands and from the options of a heading. */
static bool looks_like_entry(const struct reader *reader)
{
    const struct text *text = &reader->text;
    char *const *end = text->words + text->word_count;
    double number;
    return text->word_count >= 4 && parse_number(end[-1], &number) &&
           (reader->section == CMAPS || parse_number(end[-2], &number));
}

static void skip_command(struct reader *reader)
{
    static const char *const branches[] = {"GOTO", "STRE", "THEN", "RETU", "READ", NULL};
    const struct text *text = &reader->text;
    int words = strcmp(text->words[0], "IF") == 0 ? text->word_count : 1;
    for (int i = 0; i < words && !reader->warned; i++)
        if ((reader->warned = is_one_of(text->words[i], branches)))
            say_warning("%s:%ld: %s is not carried out. All parameters in this file count, up to "
                        "its first `return`.",
                        text->path, text->number, text->words[0]);
}

static bool read_line(struct reader *reader)
{
    static const char *const commands[] = {"SET",  "IF",   "ELSE", "ENDI", "BOML", "WRNL",
                                           "PRNL", "GOTO", "LABE", "IOFO", "STRE", NULL};
    struct text *text = &reader->text;
    const char *word = text->words[0];
    enum section section;
    double number;

    if (reader->grid)
        return read_cmap_values(reader);
    if (starts_with(word, "END"))
        reader->in_other_block = false;
    if (strcmp(word, "MASS") == 0) {
        read_mass(reader);
    } else if (starts_with(word, "RETU")) {
        reader->returned = !reader->in_other_block;
    } else if (strcmp(word, "END") == 0) {
        /* NAMD takes entries after END for more of the same section. */
        reader->ended = true;
        if (reader->section == TOPOLOGY)
            reader->section = IGNORED;
    } else if (strcmp(word, "READ") == 0) {
        const char *what = text->word_count > 1 ? text->words[1] : "";
        reader->ended = true;
        reader->in_other_block = !starts_with(what, "PARA");
        if (strcmp(what, "RTF") == 0)
            reader->section = TOPOLOGY;
        else if (reader->in_other_block || reader->section == TOPOLOGY)
            reader->section = IGNORED;
    } else if (find_heading(word, &section)) {
        /* In a topology these words start lists of atoms. Alone, they head parameters even so:
         * stream files edited for NAMD often have their READ and END lines commented out. */
        if (reader->section == TOPOLOGY && text->word_count > 1 && section != NONBONDED)
            return true;
        if (section == BONDS && text->word_count >= 5 && parse_number(text->words[4], &number))
            return text_fail(text, "these are X-PLOR parameters. Set `paraTypeCharmm off`.");
        reader->section = section;
        reader->ended = false;
        reader->in_other_block &= section == TOPOLOGY;
    } else if (is_one_of(word, commands)) {
        skip_command(reader);
    } else if (!reader->ended || looks_like_entry(reader)) {
        return read_entry(reader);
    }
    return true;
}

bool charmm_read(struct force_field *field, const char *path)
{
    struct reader reader = {.field = field};
    struct text *text = &reader.text;
    if (!text_open(text, path, TEXT_PARAMETERS))
        return false;

    bool continued = false;
    while (!reader.returned && text_next(text)) {
        text->line[strcspn(text->line, "!")] = '\0';
        if (text->line[strspn(text->line, " \t")] == '*')
            continue;
        to_upper_case(text->line);
        if (text_split(text) == 0)
            continue;
        /* Only the options of a heading or a command run over several lines, and the rest of them
         * may have been commented out. */
        bool options =
            continued || (reader.section == NONBONDED && strcmp(text->words[0], "CUTNB") == 0);
        continued = strcmp(text->words[text->word_count - 1], "-") == 0;
        if (!options || looks_like_entry(&reader))
            read_line(&reader);
    }
    if (reader.grid)
        text_fail(text, "the file ends after %d of a CMAP grid's %d values.", reader.grid_filled,
                  reader.grid->size * reader.grid->size);
    return text_close(text);
}

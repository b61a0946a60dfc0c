/* Each section has a %FLAG line with its name, a %FORMAT line in Fortran's form, and fields of the
 * width that this gives. They may touch, so white space does not part them. */
#include "md/readers/prmtop.h"

#include "md/base/memory.h"
#include "md/io/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define WIDEST_FIELD 80
#define NAME_WIDTH 4

struct reader {
    struct text text;
    struct prmtop *prmtop;
    int section; /* -1 before the first */
    int width;   /* 0 until the format has been read */
    bool has_names, skipped;
};

static union key key_of(const char *flag)
{
    union key key = {0};
    memcpy(key.name, flag, strnlen(flag, sizeof key.name - 1));
    return key;
}

static bool read_flag(struct reader *reader)
{
    static const char *const refused[][2] = {
        {"CTITLE", "a CHARMM force field from CHAMBER or ParmEd. Use its PSF"},
        {"CHARMM_", "a CHARMM force field from CHAMBER or ParmEd. Use its PSF"},
        {"AMOEBA_", "the AMOEBA force field, which is not supported"},
        {"POLARIZABILITY", "a polarisable force field, which is not supported"},
        {"LENNARD_JONES_CCOEF", "12-6-4 terms for ions, which are not supported"},
    };
    struct text *text = &reader->text;
    if (text_split(text) < 2)
        return text_fail(text, "%%FLAG must be followed by the name of a section.");
    const char *flag = text->words[1];
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        if (starts_with(flag, refused[i][0]))
            return text_fail(text, "the topology has %s.", refused[i][1]);
    struct table *sections = &reader->prmtop->sections;
    union key key = key_of(flag);
    if (table_find(sections, &key) >= 0)
        return text_fail(text, "the file has a second section %.40s.", flag);
    reader->section = table_add(sections, &key);
    reader->width = 0;
    reader->has_names = strcmp(flag, "ATOM_NAME") == 0 || strcmp(flag, "RESIDUE_LABEL") == 0;
    return true;
}

/* Such as (10I8), (5E16.8), (8(F9.5)) or (20A4). */
static bool read_format(struct reader *reader)
{
    const char *format = reader->text.line + strlen("%FORMAT");
    const char *letter = format + strcspn(format, "AIEFGD");
    long width = *letter ? strtol(letter + 1, NULL, 10) : 0;
    if (width < 1 || width > WIDEST_FIELD)
        return text_fail(&reader->text, "the format has no field of 1 to %d characters.",
                         WIDEST_FIELD);
    reader->width = width;
    reader->has_names &= *letter == 'A' && width == NAME_WIDTH;
    reader->skipped = !reader->has_names && (*letter == 'A' || strchr(format, ','));
    return true;
}

static bool read_field(struct reader *reader, const char *start, size_t length, double *value)
{
    char field[WIDEST_FIELD + 1] = "";
    memcpy(field, start, length);
    if (reader->has_names) {
        for (size_t i = NAME_WIDTH; i-- > 0;)
            *value = 256 * *value + (field[i] > ' ' && field[i] <= '~' ? field[i] : ' ');
        return true;
    }
    const char *word = field + strspn(field, " ");
    return (parse_number(word, value) && fabs(*value) <= LARGEST_NUMBER) ||
           text_fail(&reader->text, "'%s' is not a number of %d characters, up to %g.", field,
                     reader->width, LARGEST_NUMBER);
}

static bool read_fields(struct reader *reader)
{
    struct text *text = &reader->text;
    size_t end = text->length, width = reader->width;
    while (end > 0 && (unsigned char)text->line[end - 1] <= ' ')
        end--;
    if (end > 0 && reader->section < 0)
        return text_fail(text, "this is not an Amber topology with %%FLAG lines. One in the format "
                               "from before Amber 7 must be converted, as ParmEd does.");
    if (end > 0 && width == 0)
        return text_fail(text, "the section has no %%FORMAT line.");
    if (end == 0 || reader->skipped)
        return true;
    struct table *sections = &reader->prmtop->sections;
    struct prmtop_section *section = table_value(sections, reader->section);
    for (size_t at = 0; at < end; at += width) {
        double value = 0;
        if (!read_field(reader, text->line + at, end - at < width ? end - at : width, &value))
            return false;
        section->values =
            reserve(section->values, &section->capacity, section->count + 1, sizeof value);
        section->values[section->count++] = value;
    }
    const char *flag = sections->keys[reader->section].name;
    if ((strcmp(flag, "ATOM_NAME") == 0 || strcmp(flag, "CHARGE") == 0) &&
        section->count > text->atoms)
        text->atoms = section->count;
    return true;
}

bool prmtop_read(struct prmtop *prmtop, const char *path)
{
    *prmtop = (struct prmtop){path, {.value_size = sizeof(struct prmtop_section)}};
    struct reader reader = {.prmtop = prmtop, .section = -1};
    struct text *text = &reader.text;
    if (!text_open(text, path, TEXT_AMBER_TOPOLOGY))
        return false;
    while (text_next(text)) {
        if (text->line[0] != '%') {
            read_fields(&reader);
            continue;
        }
        to_upper_case(text->line);
        if (starts_with(text->line, "%FLAG"))
            read_flag(&reader);
        else if (starts_with(text->line, "%FORMAT"))
            read_format(&reader);
    }
    return text_close(text);
}

void prmtop_free(struct prmtop *prmtop)
{
    for (int i = 0; i < prmtop->sections.count; i++)
        free(((struct prmtop_section *)table_value(&prmtop->sections, i))->values);
    table_free(&prmtop->sections);
}

struct prmtop_section prmtop_section(const struct prmtop *prmtop, const char *flag)
{
    union key key = key_of(flag);
    int entry = table_find(&prmtop->sections, &key);
    return entry < 0 ? (struct prmtop_section){0}
                     : *(struct prmtop_section *)table_value(&prmtop->sections, entry);
}

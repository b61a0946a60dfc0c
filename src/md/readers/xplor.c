/* X-PLOR's parameter files: one statement to a line, and comments after ! or in braces. */
#include "md/readers/structure.h"

#include <string.h>

struct reader {
    struct text text;
    struct force_field *field;
    int brace_depth;
};

static void blank_comments(struct reader *reader)
{
    for (char *at = reader->text.line; *at; at++) {
        if (*at == '!' && reader->brace_depth == 0) {
            *at = '\0';
            return;
        }
        reader->brace_depth += *at == '{';
        bool blank = reader->brace_depth > 0 || *at == '=';
        reader->brace_depth -= *at == '}' && reader->brace_depth > 0;
        if (blank)
            *at = ' ';
    }
}

static bool next_statement(struct reader *reader)
{
    struct text *text = &reader->text;
    while (text_next(text)) {
        to_upper_case(text->line);
        if (reader->brace_depth == 0 && starts_with(text->line + strspn(text->line, " \t"), "REMA"))
            continue;
        blank_comments(reader);
        if (text_split(text) > 0)
            return true;
    }
    return false;
}

static bool read_bond(struct text *text, struct force_field *field)
{
    double values[2];
    if (!text_numbers(text, 3, 2, values, "a bond: two types, force constant and length"))
        return false;
    struct bond_type *bond = force_field_entry(field, &field->bonds, text->words + 1, 2);
    *bond = (struct bond_type){values[0], values[1]};
    return true;
}

static bool read_angle(struct text *text, struct force_field *field)
{
    double values[4] = {0};
    if (!text_numbers(text, 4, 2, values, "an angle: three types, force constant and angle"))
        return false;
    if (text->word_count > 6 && strcmp(text->words[6], "UB") == 0 &&
        !text_numbers(text, 7, 2, values + 2, "a Urey-Bradley force constant and length"))
        return false;
    struct angle_type *angle = force_field_entry(field, &field->angles, text->words + 1, 3);
    *angle = (struct angle_type){values[0], values[1] * DEGREE, values[2], values[3]};
    return true;
}

static bool read_torsion(struct reader *reader, struct table *table)
{
    struct text *text = &reader->text;
    if (text->word_count < 8)
        return text_fail(text, "the line is too short for a torsion: four types, force constant, "
                               "multiplicity and phase.");
    long terms = 1;
    bool multiple = starts_with(text->words[5], "MULT");
    if (multiple && (!parse_integer(text->words[6], &terms) || terms < 1))
        return text_fail(text, "MULTIPLE must be followed by the number of terms.");

    struct torsion_type *torsion = force_field_entry(reader->field, table, text->words + 1, 4);
    torsion->count = 0;
    if (!force_field_read_term(text, multiple ? 7 : 5, torsion, false))
        return false;
    while (torsion->count < terms) {
        if (!next_statement(reader))
            return text_fail(text, "the file ends within a torsion of %ld terms.", terms);
        if (!force_field_read_term(text, 0, torsion, false))
            return false;
    }
    /* X-PLOR's form is k (1 + cos(n phi + phase)). */
    for (int i = 0; i < torsion->count; i++)
        if (torsion->terms[i].multiplicity != 0)
            torsion->terms[i].phase *= -1;
    return true;
}

static bool read_nonbonded(struct text *text, struct force_field *field)
{
    double values[4];
    if (!text_numbers(text, 2, 4, values, "a type, epsilon and sigma, and the same for 1-4 pairs"))
        return false;
    double radius_per_sigma = pow(2, 1.0 / 6) / 2;
    struct lj_atom atom = {values[0], values[1] * radius_per_sigma, values[2],
                           values[3] * radius_per_sigma};
    force_field_add_lj(field, text, 1, atom);
    return true;
}

static bool read_nbfix(struct text *text, struct force_field *field)
{
    double values[4];
    if (!text_numbers(text, 3, 4, values, "an NBFIX: two types, A and B, and the same for 1-4"))
        return false;
    force_field_add_nbfix(field, text, 1, (struct lj_pair){values[0], values[1]},
                          (struct lj_pair){values[2], values[3]});
    return true;
}

/* The configuration sets the cutoffs, so the options from NBONDS to END are of no use. */
static bool skip_options(struct reader *reader)
{
    struct text *text = &reader->text;
    while (strcmp(text->words[text->word_count - 1], "END") != 0)
        if (!next_statement(reader))
            return text_fail(text, "the NBONDS statement has no END.");
    return true;
}

static bool read_statement(struct reader *reader)
{
    static const char *const ignored[] = {"SET",  "END",  "HBON", "AEXP", "REXP",
                                          "HAEX", "AAEX", "EVAL", "CHEC", "PARA"};
    struct text *text = &reader->text;
    const char *word = text->words[0];
    if (word[0] == '*' || strcmp(word, "MASS") == 0 || strcmp(word, "READ") == 0 ||
        strcmp(word, "ATOMS") == 0 || (starts_with(word, "BOND") && text->word_count == 1))
        return text_fail(text, "these are CHARMM parameters. Set `paraTypeCharmm on`.");

    if (starts_with(word, "BOND"))
        return read_bond(text, reader->field);
    if (starts_with(word, "ANGL"))
        return read_angle(text, reader->field);
    if (starts_with(word, "DIHE"))
        return read_torsion(reader, &reader->field->dihedrals);
    if (starts_with(word, "IMPR"))
        return read_torsion(reader, &reader->field->impropers);
    if (starts_with(word, "NONB"))
        return read_nonbonded(text, reader->field);
    if (starts_with(word, "NBFI"))
        return read_nbfix(text, reader->field);
    if (starts_with(word, "NBON"))
        return skip_options(reader);
    for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
        if (strncmp(word, ignored[i], 4) == 0)
            return true;
    return text_fail(text,
                     "'%.40s' starts no X-PLOR statement. For CHARMM parameters, set "
                     "`paraTypeCharmm on`.",
                     word);
}

bool xplor_read(struct force_field *field, const char *path)
{
    struct reader reader = {.field = field};
    if (!text_open(&reader.text, path, TEXT_PARAMETERS))
        return false;
    field->terms_by_repeats = true;
    while (next_statement(&reader))
        read_statement(&reader);
    if (reader.brace_depth > 0)
        text_fail(&reader.text, "the file ends within a { comment.");
    return text_close(&reader.text);
}

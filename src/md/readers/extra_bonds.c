#include "md/readers/extra_bonds.h"

#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/topology/force_field.h"

#include <string.h>

#define MAX_EXTRA_TERMS 10000000

/* As in NAMD, the first four letters count. */
static const struct form {
    const char *name;
    enum extra_kind kind;
    int width, numbers; /* a torsion may have one number more */
    const char *usage;
} forms[] = {
    {"bond", EXTRA_BOND, 2, 2, "two atoms, force constant and length"},
    {"wall", EXTRA_BOND, 2, 3, "two atoms, force constant, and the lower and upper length"},
    {"angle", EXTRA_ANGLE, 3, 2, "three atoms, force constant and angle"},
    {"dihedral", EXTRA_DIHEDRAL, 4, 2, "four atoms, force constant, any multiplicity, and angle"},
    {"improper", EXTRA_IMPROPER, 4, 2, "four atoms, force constant, any multiplicity, and angle"},
};

static const struct form *find_form(const char *word)
{
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
        if (strncasecmp(word, forms[i].name, 4) == 0)
            return &forms[i];
    return NULL;
}

static bool read_atoms(struct text *text, int atom_count, struct extra_term *term)
{
    for (int i = 0; i < term->width; i++) {
        long atom;
        if (!parse_whole(text->words[i + 1], 0, atom_count - 1, &atom))
            return text_fail(text, "'%.40s' is not an atom. Here they count from 0 to %d.",
                             text->words[i + 1], atom_count - 1);
        term->atoms[i] = atom;
        for (int earlier = 0; earlier < i; earlier++)
            if (term->atoms[earlier] == atom)
                return text_fail(text, "the term has atom %ld twice.", atom);
    }
    return true;
}

static bool read_term(struct text *text, int atom_count, struct extra_term *term)
{
    const struct form *form = find_form(text->words[0]);
    if (!form)
        return text_fail(text, "'%.40s' is not bond, wall, angle, dihedral or improper.",
                         text->words[0]);
    int count = text->word_count - 1 - form->width;
    bool periodic = form->width == 4 && count == 3;
    if (count != form->numbers && !periodic)
        return text_fail(text, "after '%s' there must be %s.", form->name, form->usage);
    *term = (struct extra_term){.kind = form->kind, .width = form->width};
    double values[3];
    if (!read_atoms(text, atom_count, term) ||
        !text_numbers(text, 1 + form->width, count, values, form->usage))
        return false;
    if (periodic && (values[1] < 0 || values[1] > 12 || values[1] != floor(values[1])))
        return text_fail(text, "the multiplicity is %g. It must be a whole number from 0 to 12.",
                         values[1]);
    double unit = form->kind == EXTRA_BOND ? 1 : DEGREE;
    term->k = values[0];
    term->multiplicity = periodic ? (int)values[1] : 0;
    term->lower = values[1 + periodic] * unit;
    term->upper = values[count - 1] * unit;
    return term->lower <= term->upper ||
           text_fail(text, "the upper wall, %g, is below the lower, %g.", term->upper, term->lower);
}

static void number_atoms(struct system *system, const struct extra_term *term)
{
    if (!system->extra_atom_of) {
        system->extra_atom_of = allocate(system->atom_count, sizeof(int32_t));
        memset(system->extra_atom_of, -1, system->atom_count * sizeof(int32_t));
    }
    for (int i = 0; i < term->width; i++)
        if (system->extra_atom_of[term->atoms[i]] < 0)
            system->extra_atom_of[term->atoms[i]] = system->extra_atom_count++;
}

bool extra_bonds_read(struct system *system, const char *path, bool cosine_angles)
{
    struct text text;
    if (!text_open(&text, path, TEXT_EXTRA_BONDS))
        return false;
    size_t capacity = system->extra_count;
    bool empty = true;
    while (text_next(&text)) {
        text.line[strcspn(text.line, "#")] = '\0';
        struct extra_term term = {0};
        empty &= text_split(&text) == 0;
        if (text.word_count == 0 || !read_term(&text, system->atom_count, &term) || term.k == 0)
            continue;
        if (system->extra_count == MAX_EXTRA_TERMS) {
            text_fail(&text, "there are more than %d extra terms.", MAX_EXTRA_TERMS);
            break;
        }
        if (term.kind == EXTRA_ANGLE && cosine_angles)
            term.kind = EXTRA_COSINE_ANGLE;
        number_atoms(system, &term);
        system->extra_terms =
            reserve(system->extra_terms, &capacity, system->extra_count + 1, sizeof term);
        system->extra_terms[system->extra_count++] = term;
    }
    if (empty && !text.failed)
        say_warning("%s has no extra bonded term.", path);
    return text_close(&text);
}

/* Protein structure files from CHARMM, X-PLOR, psfgen and VMD. Their columns differ, so fields are
 * found by white space. */
#include "md/base/failure.h"
#include "md/base/memory.h"
#include "md/base/say.h"
#include "md/readers/structure.h"
#include "md/topology/atom_names.h"

#include <stdlib.h>
#include <string.h>

struct reader {
    struct text text;
    struct topology *topology;
    struct force_field *field;
    int next_word;         /* of the current line, in a list of numbers */
    const char *just_read; /* the list that must not go on before the next heading */
};

static bool next_words(struct text *text)
{
    while (text_next(text))
        if (text_split(text) > 0)
            return true;
    return false;
}

static bool read_type(struct reader *reader, const char *word, int32_t *type)
{
    long code;
    struct force_field *field = reader->field;
    *type = force_field_type(field, word);
    union key as_name = {.types = {*type}};
    if (!parse_integer(word, &code) || table_find(&field->lj, &as_name) >= 0)
        return true;

    int entry = table_find(&field->codes, &(union key){.types = {code}});
    if (entry < 0 || code != (int32_t)code)
        return text_fail(&reader->text,
                         "the atom's type is the number %ld, which no MASS line defines. Add the "
                         "topology file to `parameters`, or use a PSF in X-PLOR format.",
                         code);
    *type = *(int *)table_value(&field->codes, entry);
    return true;
}

/* number, segment, residue number, residue, name, type, charge, mass, and more that is not used */
static bool read_atom(struct reader *reader, int atom)
{
    struct text *text = &reader->text;
    struct topology *topology = reader->topology;
    long number;
    if (!parse_integer(text->words[0], &number) || number != atom + 1 || text->word_count < 7)
        return text_fail(text, "expected atom %d of %d.", atom + 1, topology->atom_count);

    bool blank_segment = text->word_count == 7 ||
                         (strchr(text->words[5], '.') && parse_integer(text->words[7], &number));
    double values[2];
    if (!text_numbers(text, 6 - blank_segment, 2, values, "the atom's charge and mass"))
        return false;
    if (!topology_check_mass(atom, &values[1]))
        return text_fail(text, "%s", failure);
    topology->atoms[atom].charge = values[0];
    topology->atoms[atom].mass = values[1];
    if (topology->keeps_names) /* a residue's number may have an insertion code after it */
        topology->names[atom] = atom_name_make(blank_segment ? "" : text->words[1],
                                               strtol(text->words[2 - blank_segment], NULL, 10),
                                               text->words[4 - blank_segment], atom);
    return read_type(reader, text->words[5 - blank_segment], &topology->atoms[atom].type);
}

static bool read_atoms(struct reader *reader, long count)
{
    struct topology *topology = reader->topology;
    if (topology->atom_count)
        return text_fail(&reader->text, "the file has a second !NATOM section.");
    if (count < 1 || count > SYSTEM_MAX_ATOMS)
        return text_fail(&reader->text, "%ld atoms are declared. There must be 1 to %d.", count,
                         SYSTEM_MAX_ATOMS);
    topology->atom_count = count;
    /* Arrays grow with what is read, so that a wrong count costs no memory. */
    size_t capacity = 0, name_capacity = 0;
    for (int atom = 0; atom < count; atom++) {
        if (topology->keeps_names)
            topology->names =
                reserve(topology->names, &name_capacity, atom + 1, sizeof *topology->names);
        topology->atoms = reserve(topology->atoms, &capacity, atom + 1, sizeof *topology->atoms);
        if (!next_words(&reader->text))
            return text_fail(&reader->text, "the file ends after %d of %ld atoms.", atom, count);
        if (!read_atom(reader, atom))
            return false;
        reader->text.atoms++;
    }
    return true;
}

static bool next_number(struct reader *reader, const char *what, long low, long high, long *number)
{
    struct text *text = &reader->text;
    if (reader->next_word >= text->word_count) {
        if (!next_words(text))
            return text_fail(text, "the file ends within the list of %s.", what);
        if (text->words[text->word_count > 1][0] == '!')
            return text_fail(text, "the list of %s is shorter than its heading says.", what);
        reader->next_word = 0;
    }
    const char *word = text->words[reader->next_word++];
    if (!parse_integer(word, number) || *number < low || *number > high)
        return text_fail(text, "'%.40s' in the list of %s is not a number from %ld to %ld.", word,
                         what, low, high);
    return true;
}

/* The two halves of a CMAP term share atoms, so only chains of up to four are compared. */
static bool repeats_an_atom(const struct tuples *list, size_t last)
{
    size_t chain = list->width == 8 ? 4 : list->width;
    for (size_t i = last - last % chain; i < last; i++)
        if (list->atoms[i] == list->atoms[last])
            return true;
    return false;
}

static bool read_tuples(struct reader *reader, struct tuples *list, long count, const char *what)
{
    struct text *text = &reader->text;
    if (list->count)
        return text_fail(text, "the file has a second list of %s.", what);
    if (count < 0 || count > INT32_MAX / (list->width + 1))
        return text_fail(text, "there cannot be %ld %s.", count, what);
    size_t total = count * list->width;
    for (size_t i = 0, capacity = 0; i < total; i++) {
        list->atoms = reserve(list->atoms, &capacity, i + 1, sizeof(int32_t));
        long atom = 0;
        if (!next_number(reader, what, 1, reader->topology->atom_count, &atom))
            return false;
        list->atoms[i] = atom - 1;
        if (repeats_an_atom(list, i))
            return text_fail(text, "one of the %s has atom %ld twice.", what, atom);
    }
    list->count = count;

    if (reader->next_word < text->word_count)
        return text_fail(text, "the list of %s is longer than its heading says.", what);
    reader->just_read = count ? what : NULL; /* some programs fill an empty list with zeros */
    return true;
}

/* The excluded atoms, then for each atom the place in that list where its partners end. */
static bool read_exclusions(struct reader *reader, long count)
{
    struct topology *topology = reader->topology;
    struct tuples partners = {.width = 1}, *pairs = &topology->exclusions;
    bool good = read_tuples(reader, &partners, count, "exclusions");
    reader->just_read = NULL;
    free(pairs->atoms);
    pairs->atoms = allocate(partners.count, 2 * sizeof(int32_t));
    pairs->count = 0;
    long end = 0;
    for (int atom = 0; good && end < partners.count && atom < topology->atom_count; atom++) {
        long start = end;
        good = next_number(reader, "exclusions", start, count, &end);
        for (long i = start; good && i < end; i++, pairs->count++) {
            pairs->atoms[2 * i] = atom;
            pairs->atoms[2 * i + 1] = partners.atoms[i];
        }
    }
    free(partners.atoms);
    return good;
}

/* The number of hosts, the place of the lone pair's atoms in the list that follows, F, and three
 * numbers. Until that list is read, `atom` holds the place. */
static bool read_lone_pair(struct text *text, struct lone_pair *pair)
{
    long hosts, place;
    double values[3];
    if (text->word_count < 6 || !parse_integer(text->words[0], &hosts) ||
        !parse_whole(text->words[1], 1, INT32_MAX, &place))
        return text_fail(text, "expected a lone pair: its number of hosts, its place in the list "
                               "of hosts, F, and three numbers.");
    if (hosts < 2 || hosts > 3 || strcasecmp(text->words[2], "F") != 0)
        return text_fail(text, "a lone pair must have 2 or 3 hosts and no weighting (F), as the "
                               "colinear, relative and bisector kinds do.");
    if (!text_numbers(text, 3, 3, values, "a lone pair's distance, angle and dihedral"))
        return false;
    *pair = (struct lone_pair){LONE_PAIR_COLINEAR, place - 1, .local = {values[0], values[1]}};
    if (hosts == 2)
        return true;
    double r = fabs(values[0]), angle = values[1] * DEGREE, dihedral = values[2] * DEGREE;
    pair->kind = values[0] < 0 ? LONE_PAIR_BISECTOR : LONE_PAIR_RELATIVE;
    pair->local[0] = r * cos(angle);
    pair->local[1] = r * sin(angle) * cos(dihedral);
    pair->local[2] = r * sin(angle) * sin(dihedral);
    return true;
}

static bool read_lone_pairs(struct reader *reader, long count)
{
    struct text *text = &reader->text;
    struct topology *topology = reader->topology;
    if (topology->lone_pair_count)
        return text_fail(text, "the file has a second list of lone pairs.");
    if (count < 0 || count > topology->atom_count)
        return text_fail(text, "there cannot be %ld lone pairs.", count);
    size_t capacity = 0;
    for (int i = 0, listed = 0; i < count; i++) {
        topology->lone_pairs =
            reserve(topology->lone_pairs, &capacity, i + 1, sizeof *topology->lone_pairs);
        struct lone_pair *pair = &topology->lone_pairs[i];
        if (!next_words(text))
            return text_fail(text, "the file ends within the list of lone pairs.");
        if (!read_lone_pair(text, pair))
            return false;
        if (pair->atom != listed)
            return text_fail(text, "the lone pair's place in the list of hosts should be %d.",
                             listed + 1);
        listed += pair->kind == LONE_PAIR_COLINEAR ? 3 : 4;
    }
    reader->next_word = text->word_count;
    for (int i = 0; i < count; i++) {
        struct lone_pair *pair = &topology->lone_pairs[i];
        int width = pair->kind == LONE_PAIR_COLINEAR ? 3 : 4;
        int32_t atoms[4] = {0};
        for (int n = 0; n < width; n++) {
            long atom = 0;
            if (!next_number(reader, "hosts of lone pairs", 1, topology->atom_count, &atom))
                return false;
            atoms[n] = atom - 1;
            if (repeats_an_atom(&(struct tuples){.width = 4, .atoms = atoms}, n))
                return text_fail(text, "a lone pair and its hosts have atom %ld twice.", atom);
        }
        pair->atom = atoms[0];
        memcpy(pair->hosts, (int32_t[]){atoms[1], atoms[2], atoms[width - 1]}, sizeof pair->hosts);
    }
    topology->lone_pair_count = count;
    return true;
}

/* In the order of `headings`. Every PSF has those up to IMPROPERS. */
enum section {
    ATOMS,
    BONDS,
    ANGLES,
    DIHEDRALS,
    IMPROPERS,
    CMAPS,
    EXCLUSIONS,
    LONE_PAIRS,
    DRUDE,
    UNUSED
};
static const char *const headings[UNUSED] = {"NATOM",   "NBOND", "NTHETA", "NPHI",    "NIMPHI",
                                             "NCRTERM", "NNB",   "NUMLP",  "NUMANISO"};

static enum section find_section(char *name)
{
    name += strspn(name, " \t");
    to_upper_case(name);
    enum section section = ATOMS;
    while (section < UNUSED && !starts_with(name, headings[section]))
        section++;
    return section;
}

static bool read_section(struct reader *reader, enum section section, long count)
{
    struct topology *topology = reader->topology;
    reader->next_word = reader->text.word_count;
    reader->just_read = NULL;
    switch (section) {
    case ATOMS:
        return read_atoms(reader, count);
    case BONDS:
        return read_tuples(reader, &topology->bonds, count, "bonds");
    case ANGLES:
        return read_tuples(reader, &topology->angles, count, "angles");
    case DIHEDRALS:
        return read_tuples(reader, &topology->dihedrals, count, "dihedrals");
    case IMPROPERS:
        return read_tuples(reader, &topology->impropers, count, "impropers");
    case CMAPS:
        return read_tuples(reader, &topology->cmaps, count, "cross-terms");
    case EXCLUSIONS:
        return read_exclusions(reader, count);
    case LONE_PAIRS:
        return read_lone_pairs(reader, count);
    case DRUDE:
        return count == 0 || text_fail(&reader->text, "the Drude force field is not supported.");
    default:
        return true;
    }
}

static bool has_flag(const struct text *text, const char *flag)
{
    for (int i = 1; i < text->word_count; i++)
        if (strcasecmp(text->words[i], flag) == 0)
            return true;
    return false;
}

/* A heading is one or two counts and a name after '!'. Other lines are titles or unused lists. */
static void read_sections(struct reader *reader, bool *seen)
{
    struct text *text = &reader->text;
    while (text_next(text)) {
        char *name = strchr(text->line, '!');
        if (name)
            *name++ = '\0';
        long count;
        if ((!name && !reader->just_read) || text_split(text) == 0 ||
            !parse_integer(text->words[0], &count))
            continue;
        if (!name) {
            text_fail(text, "the list of %s is longer than its heading says.", reader->just_read);
            return;
        }
        enum section section = find_section(name);
        seen[section] = true;
        read_section(reader, section, count);
    }
}

bool psf_read(struct topology *topology, struct force_field *field, const char *path)
{
    struct reader reader = {.topology = topology, .field = field};
    struct text *text = &reader.text;
    if (!text_open(text, path, TEXT_STRUCTURE))
        return false;
    if (!next_words(text) || strcasecmp(text->words[0], "PSF") != 0)
        text_fail(text, "this is not a PSF file, which starts with the word PSF.");
    if (has_flag(text, "DRUDE"))
        text_fail(text, "the Drude force field is not supported.");
    bool announces_cmap = has_flag(text, "CMAP"), seen[UNUSED + 1] = {false};

    read_sections(&reader, seen);
    for (int section = ATOMS; section <= IMPROPERS; section++)
        if (!seen[section])
            text_fail(text, "the file has no !%s section. It may have been cut short.",
                      headings[section]);
    if (announces_cmap && !seen[CMAPS] && !text->failed)
        say_warning(
            "%s announces CMAP terms, but has no !NCRTERM section. It may have been cut short.",
            path);
    return text_close(text);
}

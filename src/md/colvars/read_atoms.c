#include "md/colvars/read_atoms.h"

#include "md/base/failure.h"

#include <stdlib.h>

struct selection {
    struct colvars *colvars;
    struct section *section;
    struct atom_list atoms;
    uint8_t *chosen; /* a bit for each atom of the system */
};

/* `number` counts from 1. */
static bool choose(struct selection *selection, const struct entry *entry, long number)
{
    int atom_count = selection->colvars->system.atom_count;
    if (number < 1 || number > atom_count) {
        problems_add(selection->section->problems, entry->line,
                     "%s has atom %ld, but the structure's atoms are 1 to %d.", entry->keyword,
                     number, atom_count);
        return false;
    }
    int atom = number - 1;
    if (!(selection->chosen[atom / 8] & 1 << atom % 8))
        *LIST_ADD(selection->atoms) = atom;
    selection->chosen[atom / 8] |= 1 << atom % 8;
    return true;
}

static void choose_named(struct selection *selection, const char *keyword, bool from_index)
{
    const struct entry *entry = section_find(selection->section, keyword);
    if (!entry)
        return;
    const struct colvars *colvars = selection->colvars;
    const struct named_group *group = named_group_find(colvars, entry->value, from_index);
    if (!group)
        problems_add(selection->section->problems, entry->line, "no %s named '%.60s'.",
                     from_index ? "indexFile has a group" : "earlier group is", entry->value);
    for (size_t i = 0; group && i < group->count; i++)
        if (!choose(selection, entry, colvars->named_atoms.at[group->first + i] + 1))
            break;
}

static void choose_numbers(struct selection *selection, const struct entry *entry)
{
    char word[COLVARS_NAME_SIZE + 1];
    for (const char *rest = entry->value; option_next_word(&rest, word);) {
        long number;
        if (!parse_integer(word, &number)) {
            problems_add(selection->section->problems, entry->line,
                         "'%.60s' in %s is not an atom's number.", word, entry->keyword);
            return;
        }
        if (!choose(selection, entry, number))
            return;
    }
}

static bool read_range(struct selection *selection, const struct entry *entry, const char *text,
                       long *first, long *last)
{
    char *dash, *end = NULL;
    *first = strtol(text, &dash, 10);
    bool has_first = dash > text;
    dash += strspn(dash, " \n");
    if (has_first && *dash == '-')
        *last = strtol(dash + 1, &end, 10);
    if (end && end > dash + 1 && !*end && *first <= *last && *last < INT32_MAX)
        return true;
    problems_add(selection->section->problems, entry->line,
                 "%s needs a rising range such as 1-20, but has '%.60s'.", entry->keyword,
                 text + strspn(text, " "));
    return false;
}

static void choose_range(struct selection *selection, const struct entry *entry)
{
    long first, last;
    if (!read_range(selection, entry, entry->value, &first, &last) ||
        (last > selection->colvars->system.atom_count && !choose(selection, entry, last)))
        return;
    for (long number = first; number <= last; number++)
        if (!choose(selection, entry, number))
            return;
}

static void choose_residues(struct selection *selection, const struct entry *entry,
                            const char *segment)
{
    const struct colvars_system *system = &selection->colvars->system;
    char name[COLVARS_NAME_SIZE + 1];
    const char *range = entry->value;
    long first, last;
    option_next_word(&range, name);
    if (!read_range(selection, entry, range, &first, &last))
        return;
    for (long residue = first; residue <= last; residue++) {
        int atom =
            system->find_atom ? system->find_atom(system->context, segment, residue, name) : -1;
        if (atom < 0) {
            problems_add(selection->section->problems, entry->line,
                         "the structure has no atom %s in residue %ld of segment %s.", name,
                         residue, segment);
            return;
        }
        choose(selection, entry, atom + 1);
    }
}

/* Each atomNameResidueRange has its own word of psfSegID. */
static void choose_by_name(struct selection *selection)
{
    struct section *section = selection->section;
    const struct entry *segments = section_find(section, "psfSegID"), *entry = NULL;
    const char *rest = segments ? segments->value : NULL;
    while ((entry = section_next(section, "atomNameResidueRange", entry))) {
        char segment[COLVARS_NAME_SIZE + 1] = "MAIN";
        if (!rest || option_next_word(&rest, segment))
            choose_residues(selection, entry, segment);
        else
            problems_add(section->problems, entry->line,
                         "psfSegID needs a segment for each atomNameResidueRange.");
    }
}

/* Returns false if the column is absent or bad. */
static bool read_mark(struct section *section, const struct entry *column,
                      const char *value_keyword, struct pdb_mark *mark)
{
    static const char *const names[][2] = {
        {"X", "X"}, {"Y", "Y"}, {"Z", "Z"}, {"O", "occupancy"}, {"B", "beta"},
    };
    *mark = (struct pdb_mark){0};
    option_number(section, value_keyword, NOT_ZERO, &mark->value);
    if (!column)
        return false;
    for (mark->column = PDB_X; mark->column <= PDB_BETA; mark->column++)
        if (strcasecmp(column->value, names[mark->column][0]) == 0 ||
            strcasecmp(column->value, names[mark->column][1]) == 0)
            return true;
    problems_add(section->problems, column->line, "%s is '%.60s'. It must be X, Y, Z, O or B.",
                 column->keyword, column->value);
    return false;
}

static void choose_from_file(struct selection *selection)
{
    struct section *section = selection->section;
    const struct entry *file = section_find(section, "atomsFile");
    struct pdb_mark mark;
    if (!file) {
        section_ignore(section, "atomsCol atomsColValue");
        return;
    }
    if (!read_mark(section, section_require(section, "atomsCol"), "atomsColValue", &mark))
        return;
    struct atom_list marked = {0};
    if (!atom_file_select(file->value, mark, selection->colvars->system.atom_count, &marked))
        problems_add(section->problems, file->line, "%s", failure);
    for (size_t i = 0; i < marked.count; i++)
        choose(selection, file, marked.at[i] + 1);
    free(marked.at);
}

static void keep_name(struct selection *selection)
{
    struct colvars *colvars = selection->colvars;
    struct named_group group = {.first = colvars->named_atoms.count,
                                .count = selection->atoms.count};
    const struct entry *entry = option_name(selection->section, "name", group.name);
    if (!entry)
        return;
    if (named_group_find(colvars, group.name, false))
        problems_add(selection->section->problems, entry->line, "another group is named %s.",
                     group.name);
    *LIST_ADD(colvars->named_groups) = group;
    for (size_t i = 0; i < selection->atoms.count; i++)
        *LIST_ADD(colvars->named_atoms) = selection->atoms.at[i];
}

struct atom_list read_atoms(struct colvars *colvars, struct section *section)
{
    int problems = section->problems->count;
    struct selection selection = {colvars, section,
                                  .chosen = allocate(colvars->system.atom_count / 8 + 1, 1)};
    const struct entry *entry = NULL;
    choose_named(&selection, "atomsOfGroup", false);
    while ((entry = section_next(section, "atomNumbers", entry)))
        choose_numbers(&selection, entry);
    choose_named(&selection, "indexGroup", true);
    while ((entry = section_next(section, "atomNumbersRange", entry)))
        choose_range(&selection, entry);
    choose_by_name(&selection);
    choose_from_file(&selection);
    free(selection.chosen);
    if (colvars->members.count + selection.atoms.count > COLVARS_MOST_MEMBERS)
        problems_add(section->problems, section->line, "the groups list more than %d atoms.",
                     COLVARS_MOST_MEMBERS);
    if (section->problems->count > problems)
        selection.atoms.count = 0;
    keep_name(&selection);
    section_ignore(section, "printAtomIDs");
    return selection.atoms;
}

static struct vector *listed_references(struct section *section, size_t needed, size_t *count)
{
    struct numbers numbers;
    const struct entry *entry = option_numbers(section, "refPositions", 3 * needed, &numbers);
    struct vector *positions = NULL;
    *count = numbers.count / 3;
    if (numbers.count % 3)
        problems_add(section->problems, entry->line,
                     "refPositions needs three numbers for each position, but has %zu.",
                     numbers.count);
    else if (numbers.at)
        positions = allocate(*count, sizeof *positions);
    for (size_t i = 0; positions && i < *count; i++)
        positions[i] = vector_of(numbers.at + 3 * i);
    free(numbers.at);
    return positions;
}

struct vector *read_references(struct section *section, const struct atom_list *atoms,
                               bool any_count, size_t *count)
{
    const struct entry *file = section_find(section, "refPositionsFile");
    const struct entry *column = section_find(section, "refPositionsCol");
    bool listed = section_next(section, "refPositions", NULL);
    struct pdb_mark mark;
    bool marked = read_mark(section, column, "refPositionsColValue", &mark);
    if (listed == (file != NULL)) {
        problems_add(section->problems, section->line,
                     "%s needs one of refPositions and refPositionsFile.", section->name);
        return NULL;
    }
    if (atoms->count == 0 || (column && !marked))
        return NULL;
    if (listed)
        return listed_references(section, any_count ? 0 : atoms->count, count);
    *count = atoms->count;
    struct vector *positions = allocate(*count, sizeof *positions);
    if (atom_file_positions(file->value, marked ? &mark : NULL, atoms, positions))
        return positions;
    problems_add(section->problems, file->line, "%s", failure);
    free(positions);
    return NULL;
}

#include "md/colvars/atom_files.h"

#include "md/base/failure.h"

#include <stdlib.h>

enum { MOST_INDEX_GROUPS = 10000 };

static bool is_xyz(const char *path)
{
    size_t length = strlen(path);
    return length > 4 && strcasecmp(path + length - 4, ".xyz") == 0;
}

/* Unlike the engine's own PDB files, these may have any number of atoms. */
static bool next_pdb_atom(struct text *text)
{
    while (text_next(text) && strncasecmp(text->line, "ENDMDL", 6) != 0)
        if (strncasecmp(text->line, "ATOM", 4) == 0 || strncasecmp(text->line, "HETATM", 6) == 0) {
            text->atoms++;
            return true;
        }
    return false;
}

static bool is_marked(struct text *text, struct pdb_mark mark)
{
    double value;
    return pdb_value(text, mark.column, &value) && (mark.value ? value == mark.value : value != 0);
}

bool atom_file_select(const char *path, struct pdb_mark mark, int atom_count,
                      struct atom_list *atoms)
{
    struct text text;
    if (!text_open(&text, path, TEXT_COORDINATES))
        return false;
    while (next_pdb_atom(&text)) {
        if (!is_marked(&text, mark))
            continue;
        if (text.atoms > (size_t)atom_count)
            text_fail(&text, "atom %zu is marked, but the structure has %d.", text.atoms,
                      atom_count);
        else
            *LIST_ADD(*atoms) = text.atoms - 1;
    }
    return text_close(&text);
}

static bool next_words(struct text *text)
{
    while (text_next(text))
        if (text_split(text) > 0)
            return true;
    return false;
}

/* Leaves an XYZ file at its title line. */
static bool open_positions(struct text *text, const char *path, long *count)
{
    if (!text_open(text, path, TEXT_COORDINATES))
        return false;
    if (!is_xyz(path)) {
        for (*count = 0; next_pdb_atom(text);)
            ++*count;
        return text_close(text) && text_open(text, path, TEXT_COORDINATES);
    }
    if (next_words(text) && parse_integer(text->words[0], count) && text_next(text))
        return true;
    text_fail(text, "an XYZ file must begin with the number of atoms and a title line.");
    return text_close(text);
}

static bool next_xyz_atom(struct text *text)
{
    text->atoms++;
    return next_words(text) || text_fail(text, "the file ends before atom %zu.", text->atoms);
}

struct place {
    int32_t atom, index;
};

static int compare_places(const void *a, const void *b)
{
    return ((const struct place *)a)->atom - ((const struct place *)b)->atom;
}

bool atom_file_positions(const char *path, const struct pdb_mark *mark,
                         const struct atom_list *atoms, struct vector positions[])
{
    bool xyz = is_xyz(path);
    if (xyz && mark)
        return fail("%.500s is an XYZ file, which has no column for refPositionsCol.", path);
    struct text text;
    long count = 0;
    if (!open_positions(&text, path, &count))
        return false;
    struct place *places = allocate(atoms->count, sizeof *places);
    for (size_t i = 0; i < atoms->count; i++)
        places[i] = (struct place){atoms->at[i], i};
    qsort(places, atoms->count, sizeof *places, compare_places);

    size_t found = 0;
    for (long atom = 0; atom < count && (xyz ? next_xyz_atom : next_pdb_atom)(&text); atom++) {
        bool wanted =
            (size_t)count == atoms->count ||
            (mark ? is_marked(&text, *mark) : found < atoms->count && places[found].atom == atom);
        double position[3];
        if (wanted && found++ < atoms->count &&
            (xyz ? text_numbers(&text, 1, 3, position, "the atom's x, y and z")
                 : pdb_position(&text, position)))
            positions[places[found - 1].index] = vector_of(position);
    }
    free(places);
    return text_close(&text) && (found == atoms->count ||
                                 fail("%.500s gives %zu positions, but the group has %zu atoms.",
                                      path, found, atoms->count));
}

const struct named_group *named_group_find(const struct colvars *colvars, const char *name,
                                           bool from_index)
{
    for (size_t i = 0; i < colvars->named_groups.count; i++) {
        const struct named_group *group = &colvars->named_groups.at[i];
        if (group->from_index == from_index && strcmp(group->name, name) == 0)
            return group;
    }
    return NULL;
}

/* A group may come twice, as when two configurations name one file, if its atoms are the same. */
static void end_index_group(struct text *text, struct colvars *colvars,
                            const struct named_group *group)
{
    const struct named_group *earlier = named_group_find(colvars, group->name, true);
    const int32_t *atoms = colvars->named_atoms.at;
    if (earlier && earlier->count == group->count &&
        memcmp(atoms + earlier->first, atoms + group->first, group->count * sizeof *atoms) == 0)
        colvars->named_atoms.count = group->first;
    else if (earlier)
        text_fail(text, "the group %s has been defined before, with other atoms.", group->name);
    else if (colvars->named_groups.count >= MOST_INDEX_GROUPS)
        text_fail(text, "there are more than %d groups.", MOST_INDEX_GROUPS);
    else
        *LIST_ADD(colvars->named_groups) = *group;
}

static void begin_index_group(struct text *text, const struct colvars *colvars, char *heading,
                              struct named_group *group)
{
    const char *name = heading + 1 + strspn(heading + 1, " \t");
    size_t length = strcspn(name, "]");
    bool closed = name[length] == ']';
    while (length > 0 && (name[length - 1] == ' ' || name[length - 1] == '\t'))
        length--;
    *group = (struct named_group){.from_index = true, .first = colvars->named_atoms.count};
    if (!closed || length == 0 || length >= COLVARS_NAME_SIZE)
        text_fail(text, "expected '[ name ]', with a name of at most 127 characters.");
    else
        memcpy(group->name, name, length);
}

static void read_index_atoms(struct text *text, struct colvars *colvars, char *line,
                             struct named_group *group)
{
    const char *spaces = " \t\x1a";
    char *rest;
    for (char *word = strtok_r(line, spaces, &rest); word; word = strtok_r(NULL, spaces, &rest)) {
        long number;
        if (!*group->name || !parse_whole(word, 1, INT32_MAX, &number)) {
            text_fail(text, "'%.40s' is not %s.", word,
                      *group->name ? "an atom's number" : "a heading such as '[ name ]'");
        } else if (colvars->named_atoms.count >= COLVARS_MOST_MEMBERS) {
            text_fail(text, "the groups list more than %d atoms.", COLVARS_MOST_MEMBERS);
        } else {
            *LIST_ADD(colvars->named_atoms) = number - 1;
            group->count++;
            text->atoms++;
        }
    }
}

bool atom_file_index(const char *path, struct colvars *colvars)
{
    struct text text;
    if (!text_open(&text, path, TEXT_COORDINATES))
        return false;
    struct named_group group = {0};
    while (text_next(&text)) {
        char *line = text.line + strspn(text.line, " \t");
        if (*line == '[') {
            if (*group.name)
                end_index_group(&text, colvars, &group);
            begin_index_group(&text, colvars, line, &group);
            line += strcspn(line, "]");
            line += *line == ']';
        }
        line[strcspn(line, "#;")] = '\0';
        read_index_atoms(&text, colvars, line, &group);
    }
    if (*group.name)
        end_index_group(&text, colvars, &group);
    return text_close(&text);
}

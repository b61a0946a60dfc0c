#include "md/readers/pdb.h"

#include <math.h>
#include <string.h>

/* Only an exponent can make eight columns hold this much. */
#define LARGEST_FIELD 1e8

static bool next_record(struct text *text)
{
    while (text_next(text) && strncasecmp(text->line, "ENDMDL", 6) != 0)
        if (strncasecmp(text->line, "ATOM", 4) == 0 || strncasecmp(text->line, "HETATM", 6) == 0)
            return true;
    return false;
}

bool pdb_next_atom(struct text *text, int atom, int count)
{
    text->atoms = atom + 1;
    return next_record(text) ||
           text_fail(text, "the PDB file has %d atoms, but the structure has %d.", atom, count);
}

bool pdb_finish(struct text *text, int count)
{
    if (next_record(text))
        text_fail(text, "the PDB file has more atoms than the structure's %d.", count);
    return text_close(text);
}

bool pdb_value(struct text *text, enum pdb_column column, double *value)
{
    static const struct {
        size_t start, width;
        const char *name;
    } fields[] = {
        {30, 8, "x"}, {38, 8, "y"}, {46, 8, "z"}, {54, 6, "occupancy"}, {60, 6, "beta factor"},
    };
    size_t first = fields[column].start, last = first + fields[column].width;
    size_t start = first, end = last < text->length ? last : text->length;
    while (start < end && text->line[start] == ' ')
        start++;
    while (start < end && text->line[end - 1] == ' ')
        end--;
    char word[9] = "";
    if (start < end)
        memcpy(word, text->line + start, end - start);
    else if (column >= PDB_OCCUPANCY)
        word[0] = '0'; /* as in NAMD */
    if (!parse_number(word, value) || fabs(*value) >= LARGEST_FIELD)
        return text_fail(text, "columns %zu to %zu should hold the atom's %s, but hold '%s'.",
                         first + 1, last, fields[column].name, word);
    return true;
}

bool pdb_position(struct text *text, double position[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (!pdb_value(text, PDB_X + axis, &position[axis]))
            return false;
    /* A shifted or cut field may still read as a number, but as the wrong one. */
    const char *x = text->line + PDB_COORDINATES_START;
    if (text->length < PDB_COORDINATES_END || x[7] == ' ' || x[15] == ' ' || x[23] == ' ' ||
        x[-1] != ' ')
        return text_fail(text, "the coordinates do not end in columns 38, 46 and 54.");
    if (position[0] == 9999 && position[1] == 9999 && position[2] == 9999)
        return text_fail(text, "the position is 9999, CHARMM's mark for one that is unknown.");
    return true;
}

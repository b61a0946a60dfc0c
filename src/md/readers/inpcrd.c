#include "md/readers/inpcrd.h"

#include "md/base/failure.h"

#include <math.h>
#include <string.h>

/* A line has two atoms, in the format 6F12.7. */
#define FIELD_WIDTH 12
#define LARGEST_COORDINATE 1e8

static bool next_filled_line(struct text *text)
{
    while (text_next(text))
        if (text->line[strspn(text->line, " \t")])
            return true;
    return false;
}

bool inpcrd_open(struct text *text, const char *path, int count)
{
    if (!text_open(text, path, TEXT_AMBER_COORDINATES))
        return fail("%s If it is NetCDF, convert it to Amber's text form.", failure);
    long found;
    if (!text_next(text) || !next_filled_line(text) || text_split(text) == 0 ||
        !parse_integer(text->words[0], &found))
        return text_fail(text, "Amber's coordinates start with a title and the number of atoms.");
    return found == count ||
           text_fail(text, "the file has %ld atoms, but the topology has %d.", found, count);
}

bool inpcrd_position(struct text *text, int atom, double position[3])
{
    if (atom % 2 == 0 && !next_filled_line(text))
        return text_fail(text, "the file ends after %d atoms.", atom);
    text->atoms++;
    for (size_t axis = 0, at = (size_t)(atom % 2) * 3 * FIELD_WIDTH; axis < 3; axis++) {
        char field[FIELD_WIDTH + 1] = "";
        if (at + FIELD_WIDTH <= text->length)
            memcpy(field, text->line + at, FIELD_WIDTH);
        at += FIELD_WIDTH;
        if (!parse_number(field + strspn(field, " "), &position[axis]) ||
            fabs(position[axis]) >= LARGEST_COORDINATE)
            return text_fail(text, "atom %d has '%s' where a coordinate of %d characters belongs.",
                             atom + 1, field, FIELD_WIDTH);
    }
    return true;
}

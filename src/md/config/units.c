#include "md/config/units.h"

#include "md/config/keywords.h"
#include "md/io/word.h"

#include <stdlib.h>
#include <string.h>

static const struct dimension {
    const char *units;
    double factors[2]; /* NAMD's */
    const char *keywords;
} dimensions[] = {
    {"K",
     {1},
     "temperature langevinTemp langevinPistonTemp tCoupleTemp stochRescaleTemp rescaleTemp "
     "reassignTemp reassignIncr reassignHold"},
    {"fs", {1}, "timestep langevinPistonPeriod langevinPistonDecay"},
    {"A nm",
     {1, 10},
     "cutoff switchdist pairlistdist margin sphericalBCr1 sphericalBCr2 cylindricalBCr1 "
     "cylindricalBCr2 cylindricalBCl1 cylindricalBCl2"},
    {"kcal kJ", {1, 1 / 4.1855}, "sphericalBCk1 sphericalBCk2 cylindricalBCk1 cylindricalBCk2"},
};

static bool convert(const struct dimension *dimension, const char *value, double *number)
{
    size_t length = strspn(value, "0123456789+-.eE");
    int unit = word_index(dimension->units, value + length + strspn(value + length, " "));
    char *digits = copy_string(value);
    digits[length] = '\0';
    bool good = unit >= 0 && parse_number(digits, number);
    free(digits);
    if (good)
        *number *= dimension->factors[unit];
    return good;
}

bool units_convert(const char *keyword, const char *value, double *number)
{
    for (size_t i = 0; i < sizeof dimensions / sizeof *dimensions; i++)
        if (word_index(dimensions[i].keywords, keyword) >= 0)
            return convert(&dimensions[i], value, number);
    return false;
}

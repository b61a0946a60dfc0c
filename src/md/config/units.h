/* The units that NAMD allows after some keywords' numbers, as in 300K or 1.2 nm. */
#ifndef MD_CONFIG_UNITS_H
#define MD_CONFIG_UNITS_H

#include <stdbool.h>

/* If `value` is a number and a unit that suits the keyword, gives it in the keyword's own unit. */
bool units_convert(const char *keyword, const char *value, double *number);

#endif

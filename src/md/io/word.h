/* Numbers from single words, and small helpers for strings. */
#ifndef MD_IO_WORD_H
#define MD_IO_WORD_H

#include <stdbool.h>

/* These take the whole word or fail. Numbers are finite and decimal, with E or Fortran's D. */
bool parse_number(const char *word, double *value);
bool parse_integer(const char *word, long *value);

/* A count within limits. Scripts compute them with expr, which may give 500.0 or 1e6. */
bool parse_whole(const char *word, long least, long most, long *value);

/* For free(). */
char *copy_string(const char *string);

void to_upper_case(char *string);
bool starts_with(const char *string, const char *prefix);

#endif

#include "md/io/word.h"

#include "md/base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool parse_number(const char *word, double *value)
{
    char copy[64], *end;
    size_t length = strspn(word, "0123456789+-.eEdD");
    if (length == 0 || length >= sizeof copy || word[length])
        return false;
    for (size_t i = 0; i <= length; i++)
        copy[i] = word[i] == 'd' || word[i] == 'D' ? 'e' : word[i];
    *value = strtod(copy, &end);
    return !*end && isfinite(*value);
}

bool parse_integer(const char *word, long *value)
{
    bool negative = *word == '-';
    word += negative || *word == '+';
    int digits = 0;
    long size = 0;
    for (; digits < 18 && word[digits] >= '0' && word[digits] <= '9'; digits++)
        size = 10 * size + (word[digits] - '0');
    *value = negative ? -size : size;
    return digits > 0 && !word[digits];
}

bool parse_whole(const char *word, long least, long most, long *value)
{
    double number;
    if (!parse_integer(word, value)) {
        if (!parse_number(word, &number) || number != floor(number) || fabs(number) > 1e15)
            return false;
        *value = (long)number;
    }
    return *value >= least && *value <= most;
}

char *copy_string(const char *string)
{
    size_t size = strlen(string) + 1;
    return memcpy(allocate(size, 1), string, size);
}

void to_upper_case(char *string)
{
    for (; *string; string++)
        if (*string >= 'a' && *string <= 'z')
            *string += 'A' - 'a';
}

bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

#include "node/hint.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_VALUE = 63 };

static void look_up(MPI_Info info, const char *key, char text[LONGEST_VALUE + 1])
{
    int found = 0;
    if (info != MPI_INFO_NULL) {
#if MPI_VERSION >= 4
        PMPI_Info_get_string(info, key, &(int){LONGEST_VALUE + 1}, text, &found);
#else
        PMPI_Info_get(info, key, LONGEST_VALUE, text, &found);
#endif
    }
    text[found ? LONGEST_VALUE : 0] = '\0';
}

bool hint_is(MPI_Info info, const char *key, const char *value)
{
    char text[LONGEST_VALUE + 1];
    look_up(info, key, text);
    const char *start = text + strspn(text, " "), *end = start + strlen(value);
    return strncasecmp(start, value, strlen(value)) == 0 && end[strspn(end, " ")] == '\0';
}

int64_t hint_number(MPI_Info info, const char *key)
{
    char text[LONGEST_VALUE + 1];
    look_up(info, key, text);
    return strtoll(text, NULL, 10);
}

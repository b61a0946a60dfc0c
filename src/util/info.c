#include "util/info.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

struct info_value info_read(MPI_Info info, const char *key)
{
    struct info_value raw = {""}, value = {""};
    int found = 0;
    if (info != MPI_INFO_NULL) {
#if MPI_VERSION >= 4
        PMPI_Info_get_string(info, key, &(int){sizeof raw.text}, raw.text, &found);
#else
        PMPI_Info_get(info, key, sizeof raw.text - 1, raw.text, &found);
#endif
    }
    for (size_t in = 0, out = 0; found && in + 1 < sizeof raw.text && raw.text[in]; in++)
        if (!isspace((unsigned char)raw.text[in]))
            value.text[out++] = (char)tolower((unsigned char)raw.text[in]);
    return value;
}

bool info_is(MPI_Info info, const char *key, const char *value)
{
    return strcasecmp(info_read(info, key).text, value) == 0;
}

int64_t info_alignment(MPI_Info info)
{
    int64_t alignment = strtoll(info_read(info, "mpi_minimum_memory_alignment").text, NULL, 10);
    return alignment > 0 && (alignment & (alignment - 1)) == 0 ? alignment : 1;
}

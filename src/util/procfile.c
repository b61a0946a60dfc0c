#include "util/procfile.h"

#include "util/base.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

FILE *procfile_open(const char *folder, const char *name)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return fopen(path, "re");
}

int64_t procfile_figure(const char *folder, const char *name, const char *label, int64_t otherwise)
{
    FILE *file = procfile_open(folder, name);
    if (!file)
        return otherwise;
    int64_t figure = otherwise;
    for (char line[128]; fgets(line, sizeof line, file);) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        const char *text = line + strlen(label);
        text += strspn(text, " ");
        if (isdigit((unsigned char)*text))
            figure = smaller(strtoll(text, NULL, 10), PROCFILE_UNLIMITED);
        break;
    }
    fclose(file);
    return figure;
}

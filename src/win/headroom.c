#include "win/headroom.h"

#include "node/base.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define UNLIMITED (INT64_MAX / 2048)

/* Returns the number after `label` in a file of one figure per line. */
static int64_t read_figure(const char *folder, const char *name, const char *label,
                           int64_t otherwise)
{
    char path[PATH_MAX + 32], line[128];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return otherwise;
    int64_t figure = otherwise;
    while (fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        const char *text = line + strlen(label);
        text += strspn(text, " ");
        if (isdigit((unsigned char)*text))
            figure = smaller(strtoll(text, NULL, 10), UNLIMITED);
        break;
    }
    fclose(file);
    return figure;
}

/* A batch system sets its limit on some ancestor of our group. Cached files can be evicted, so
 * they count as free. Only version 2 of control groups is read. */
static int64_t headroom_of_control_group(void)
{
    static const char root[] = "/sys/fs/cgroup";
    char line[PATH_MAX - sizeof root], folder[PATH_MAX] = "";
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return UNLIMITED;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, "0::/", 4) == 0)
            snprintf(folder, sizeof folder, "%s%.*s", root, (int)strcspn(line + 3, "\n"), line + 3);
    fclose(file);

    int64_t least = UNLIMITED;
    for (; strlen(folder) >= strlen(root); *strrchr(folder, '/') = '\0') {
        int64_t limit = read_figure(folder, "memory.max", "", UNLIMITED);
        if (limit < UNLIMITED)
            least = smaller(least, limit - read_figure(folder, "memory.current", "", 0) +
                                       read_figure(folder, "memory.stat", "active_file ", 0) +
                                       read_figure(folder, "memory.stat", "inactive_file ", 0));
    }
    return least;
}

int64_t headroom_of_memory(void)
{
    int64_t host = KIB * read_figure("/proc", "meminfo", "MemAvailable:", UNLIMITED);
    return clamp(headroom_of_control_group(), 0, host);
}

int64_t headroom_of_file(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

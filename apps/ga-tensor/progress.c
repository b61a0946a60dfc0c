#include "progress.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool enabled;
static double next_update;

static long parent_of(long process)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%ld/stat", process);
    FILE *file = fopen(text, "r");
    if (!file)
        return 0;
    /* The line reads "id (name) S parent". */
    const char *name_end = fgets(text, sizeof text, file) ? strrchr(text, ')') : NULL;
    fclose(file);
    return name_end ? strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

static bool link_starts_with(long process, const char *entry, const char *prefix, bool last_part)
{
    char path[64], target[PATH_MAX] = "";
    snprintf(path, sizeof path, "/proc/%ld/%s", process, entry);
    if (readlink(path, target, sizeof target - 1) < 0)
        return false;
    return strncmp(last_part ? basename(target) : target, prefix, strlen(prefix)) == 0;
}

static bool is_launcher(long process)
{
    static const char *const names[] = {"mpiexec", "mpirun", "orterun", "prte"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (link_starts_with(process, "exe", names[i], true))
            return true;
    return false;
}

bool progress_has_terminal(void)
{
    if (isatty(STDERR_FILENO))
        return true;
    /* A launcher gives its ranks pipes, and copies from them to its own standard error. */
    for (long process = getppid(); process > 1; process = parent_of(process))
        if (is_launcher(process))
            return link_starts_with(process, "fd/2", "/dev/pts/", false) ||
                   link_starts_with(process, "fd/2", "/dev/tty", false);
    return false;
}

void progress_enable(void)
{
    enabled = true;
}

void progress_show(double fraction, double seconds)
{
    if (!enabled || seconds < next_update)
        return;
    next_update = seconds + 0.25;
    fprintf(stderr, "\rcontracting: %3.0f%% after %.1f s", 100 * fraction, seconds);
    fflush(stderr);
}

void progress_clear(void)
{
    if (!enabled)
        return;
    fprintf(stderr, "\r%40s\r", "");
    fflush(stderr);
}

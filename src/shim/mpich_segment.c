#include "shim/mpich_segment.h"

#include "job/native.h"
#include "util/base.h"
#include "util/procfile.h"

#include <string.h>
#include <sys/stat.h>

/* A neighbour may keep a session open for as long as it likes. */
#define LONGEST_WAIT (5 * SECOND)

static char path[64];
static ino_t inode;

void mpich_segment_note(void)
{
    char line[256];
    const char *name = NULL;
    struct stat status;
    FILE *maps = native.can_restart ? procfile_open("/proc/self", "maps") : NULL;
    if (!maps)
        return;
    while (!name && fgets(line, sizeof line, maps))
        name = strstr(line, "/dev/shm/mpich_shm_");
    fclose(maps);
    inode = name && sscanf(name, "%63s", path) == 1 && stat(path, &status) == 0 ? status.st_ino : 0;
}

void mpich_segment_await_removal(void)
{
    int64_t end = clock_now() + LONGEST_WAIT;
    struct timespec pause = clock_timespec(MILLISECOND);
    struct stat status;
    while (inode && stat(path, &status) == 0 && status.st_ino == inode && clock_now() < end)
        nanosleep(&pause, NULL);
    inode = 0;
}

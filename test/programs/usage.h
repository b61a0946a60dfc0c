/* What a process has taken from the kernel. */
#ifndef USAGE_H
#define USAGE_H

#include "checks.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

struct usage {
    long descriptors, mappings, arena_mappings;
    long private_bytes, arena_bytes;
};

static inline FILE *open_in_proc(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    FILE *file = fopen(path, "r");
    CHECK(file);
    return file;
}

static inline void count_descriptors(pid_t pid, struct usage *usage)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder)); usage->descriptors++) {
        char name[32] = "";
        struct stat status;
        if (readlinkat(dirfd(folder), entry->d_name, name, sizeof name - 1) > 0 &&
            strstr(name, "memfd:wraith") && fstatat(dirfd(folder), entry->d_name, &status, 0) == 0)
            usage->arena_bytes = status.st_blocks * 512;
    }
    CHECK(folder && closedir(folder) == 0 && usage->arena_bytes >= 0);
}

static inline struct usage usage_of(pid_t pid)
{
    struct usage usage = {.arena_bytes = -1};
    char line[512];
    count_descriptors(pid, &usage);
    FILE *file = open_in_proc(pid, "maps");
    for (; fgets(line, sizeof line, file); usage.mappings++)
        usage.arena_mappings += strstr(line, "memfd:wraith") != NULL;
    fclose(file);
    for (file = open_in_proc(pid, "smaps_rollup"); fgets(line, sizeof line, file);)
        if (strncmp(line, "Anonymous:", strlen("Anonymous:")) == 0)
            usage.private_bytes = KIB * strtol(line + strlen("Anonymous:"), NULL, 10);
    fclose(file);
    CHECK(usage.private_bytes > 0);
    return usage;
}

#endif

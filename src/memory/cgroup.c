#include "memory/cgroup.h"
#include "util/procfile.h"

#include "util/base.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct version {
    const char *file_system, *controller;
    const char *limit, *usage;
    const char *cached[2]; /* labels in memory.stat. Cached files can be evicted */
    const char *inherited; /* the label of the least limit, which may be set above our mount */
} versions[] = {
    {"cgroup", "memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
     .cached = {"total_active_file ", "total_inactive_file "},
     .inherited = "hierarchical_memory_limit "},
    {"cgroup2", "", "memory.max", "memory.current", .cached = {"active_file ", "inactive_file "}},
};

struct group {
    const struct version *version; /* NULL if we are in none that can be read */
    char folder[PATH_MAX];
    size_t top; /* the length of the mount point, with which the folder starts */
};

/* Takes the list apart. */
static bool lists(char *list, const char *word)
{
    for (const char *item; (item = strsep(&list, ","));)
        if (strcmp(item, word) == 0)
            return true;
    return false;
}

/* Lines are "NUMBER:CONTROLLERS:PATH". Returns the path, for the caller to free, or NULL. */
static char *find_path(const char *proc, const struct version *version)
{
    FILE *file = procfile_open(proc, "self/cgroup");
    char *line = NULL, *path = NULL;
    for (size_t room; file && !path && getline(&line, &room, file) > 0;) {
        char *rest = line;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        if (rest && lists(controllers, version->controller))
            path = strndup(rest, strcspn(rest, "\n"));
    }
    free(line);
    if (file)
        fclose(file);
    return path;
}

/* The table of mounts writes a blank or a backslash in octal. */
static char *unescape(char *text)
{
    char *to = text;
    for (const char *from = text; *from; to++) {
        bool escaped = *from == '\\' && strspn(from + 1, "01234567") >= 3;
        *to = (char)(escaped ? (from[1] - '0') * 64 + (from[2] - '0') * 8 + from[3] - '0' : *from);
        from += escaped ? 4 : 1;
    }
    *to = '\0';
    return text;
}

/* Lines are "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS". A container's mount has
 * its own group as the root. */
static void try_mount(char *line, const struct version *version, const char *path,
                      struct group *group)
{
    char *rest = strstr(line, " - "), *fields[5];
    if (!rest)
        return;
    rest += strlen(" - ");
    const char *type = strsep(&rest, " ");
    strsep(&rest, " ");
    if (!rest || strcmp(type, version->file_system) != 0 ||
        (*version->controller && !lists(strsep(&rest, "\n"), version->controller)))
        return;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!fields[4])
        return;
    const char *root = unescape(fields[3]), *point = unescape(fields[4]);
    size_t shared = strcmp(root, "/") == 0 ? 0 : strlen(root);
    if (strncmp(path, root, shared) != 0 || (path[shared] && path[shared] != '/'))
        return;
    snprintf(group->folder, sizeof group->folder, "%s%s", point, path + shared);
    group->top = strlen(point);
    group->version = version;
}

/* Where both versions are mounted, memory is controlled by the first if that lists it. */
static void find_group(const char *proc, struct group *group)
{
    for (size_t i = 0; i < COUNT_OF(versions) && !group->version; i++) {
        char *path = find_path(proc, &versions[i]), *line = NULL;
        FILE *file = path ? procfile_open(proc, "self/mountinfo") : NULL;
        for (size_t room; file && !group->version && getline(&line, &room, file) > 0;)
            try_mount(line, &versions[i], path, group);
        if (file)
            fclose(file);
        free(line);
        free(path);
    }
}

static void narrow(struct cgroup_room *room, const char *folder, const struct version *version,
                   bool is_top)
{
    int64_t limit =
        is_top && version->inherited
            ? procfile_figure(folder, "memory.stat", version->inherited, PROCFILE_UNLIMITED)
            : procfile_figure(folder, version->limit, "", PROCFILE_UNLIMITED);
    if (limit == PROCFILE_UNLIMITED)
        return;
    int64_t unused = limit - procfile_figure(folder, version->usage, "", 0) +
                     procfile_figure(folder, "memory.stat", version->cached[0], 0) +
                     procfile_figure(folder, "memory.stat", version->cached[1], 0);
    *room = (struct cgroup_room){smaller(room->limit, limit), smaller(room->unused, unused)};
}

struct cgroup_room cgroup_room(const char *proc)
{
    static struct group group;
    static bool searched;
    if (!searched)
        find_group(proc, &group);
    searched = true;
    struct cgroup_room room = {PROCFILE_UNLIMITED, PROCFILE_UNLIMITED};
    if (!group.version)
        return room;
    char folder[PATH_MAX];
    memcpy(folder, group.folder, strlen(group.folder) + 1);
    for (; strlen(folder) > group.top; *strrchr(folder, '/') = '\0')
        narrow(&room, folder, group.version, false);
    narrow(&room, folder, group.version, true);
    return room;
}

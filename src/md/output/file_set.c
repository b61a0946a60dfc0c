/* A rename replaces only one name. So, for the length of the change, each of the three names is a
 * symbolic link to NAME.writing/current/ENDING, and one rename turns `current` from the folder
 * `old` to the folder `new`. Before and after, they are plain files with the same contents. */
#include "md/output/file_set.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const endings[SET_SIZE] = {"coor", "vel", "xsc"};

static struct path inside(const char *name, const char *entry)
{
    return path_make("%s.writing/%s", name, entry);
}

static struct path version(const char *name, const char *age, int member)
{
    return path_make("%s.writing/%s/%s", name, age, endings[member]);
}

/* What the member's name points to during the change, from the folder that holds it. */
static struct path route(const char *name, int member)
{
    return version(path_leaf(name), "current", member);
}

struct path file_set_draft(const char *name, enum set_member member)
{
    return version(name, "new", member);
}

struct path file_set_path(const char *name, enum set_member member)
{
    return path_make("%s.%s", name, endings[member]);
}

static bool point(const char *name, const char *path, const char *target)
{
    struct path link = inside(name, "link");
    return symlink(target, link.text) == 0 && rename(link.text, path) == 0;
}

/* Makes the member a plain file again, if it is one of our links. */
static bool make_plain(const char *name, int member)
{
    struct path path = file_set_path(name, member), target = {""}, link = inside(name, "link");
    if (readlink(path.text, target.text, PATH_MAX) < 0 ||
        strcmp(target.text, route(name, member).text) != 0)
        return true;
    unlink(link.text);
    if (linkat(AT_FDCWD, path.text, AT_FDCWD, link.text, AT_SYMLINK_FOLLOW) == 0)
        return rename(link.text, path.text) == 0 || file_fail(path.text);
    /* The link leads nowhere if the first set of all was never completed. */
    return (errno == ENOENT && unlink(path.text) == 0) || file_fail(path.text);
}

static bool make_all_plain(const char *name)
{
    return make_plain(name, SET_POSITIONS) && make_plain(name, SET_VELOCITIES) &&
           make_plain(name, SET_CELL);
}

static void remove_folder(const char *name)
{
    for (int member = 0; member < SET_SIZE; member++) {
        unlink(version(name, "old", member).text);
        unlink(version(name, "new", member).text);
    }
    unlink(inside(name, "link").text);
    unlink(inside(name, "current").text);
    rmdir(inside(name, "old").text);
    rmdir(inside(name, "new").text);
    rmdir(inside(name, "").text);
}

void file_set_abandon(const char *name)
{
    if (make_all_plain(name))
        remove_folder(name);
}

bool file_set_begin(const char *name)
{
    if (!make_all_plain(name))
        return false;
    remove_folder(name);
    const char *const folders[] = {"", "old", "new"};
    for (int i = 0; i < 3; i++)
        if (mkdir(inside(name, folders[i]).text, 0777) != 0 && errno != EEXIST)
            return file_fail(file_set_path(name, SET_POSITIONS).text);
    return true;
}

/* Changes nothing outside NAME.writing. Fails on a file system without both kinds of link. */
static bool link_old_set(const char *name)
{
    struct path probe = inside(name, "link");
    if (link(file_set_draft(name, SET_CELL).text, probe.text) != 0 || unlink(probe.text) != 0)
        return false;
    for (int member = 0; member < SET_SIZE; member++)
        if (linkat(AT_FDCWD, file_set_path(name, member).text, AT_FDCWD,
                   version(name, "old", member).text, AT_SYMLINK_FOLLOW) != 0 &&
            errno != ENOENT)
            return false;
    return symlink("old", inside(name, "current").text) == 0;
}

static struct path backup_path(const char *name, int member, const char *backup)
{
    return path_make("%s.%s%s", name, endings[member], backup);
}

/* The earlier backups go first, so that those that remain are never from two steps. */
static bool keep_old_set(const char *name, const char *backup)
{
    for (int member = 0; member < SET_SIZE; member++)
        if (access(version(name, "old", member).text, F_OK) == 0)
            unlink(backup_path(name, member, backup).text);
    for (int member = 0; member < SET_SIZE; member++) {
        struct path kept = backup_path(name, member, backup);
        if (rename(version(name, "old", member).text, kept.text) != 0 && errno != ENOENT)
            return file_fail(kept.text);
    }
    return true;
}

static bool switch_by_links(const char *name, const char *backup)
{
    for (int member = 0; member < SET_SIZE; member++)
        if (!point(name, file_set_path(name, member).text, route(name, member).text))
            return file_fail(file_set_path(name, member).text);
    if (!point(name, inside(name, "current").text, "new"))
        return file_fail(file_set_path(name, SET_POSITIONS).text);
    return keep_old_set(name, backup) && make_all_plain(name);
}

/* The old files all leave before a new one comes, so a set may be incomplete but is never mixed.
 * After an error they come back. */
static bool switch_by_renames(const char *name, const char *backup)
{
    bool moved[SET_SIZE] = {false}, good = true;
    for (int member = 0; good && member < SET_SIZE; member++) {
        struct path path = file_set_path(name, member);
        moved[member] = rename(path.text, backup_path(name, member, backup).text) == 0;
        good = moved[member] || errno == ENOENT || file_fail(path.text);
    }
    int placed = 0;
    while (good && placed < SET_SIZE) {
        struct path path = file_set_path(name, placed);
        good = rename(file_set_draft(name, placed).text, path.text) == 0 || file_fail(path.text);
        placed += good;
    }
    while (!good && placed > 0)
        unlink(file_set_path(name, --placed).text);
    for (int member = 0; !good && member < SET_SIZE; member++)
        if (moved[member])
            rename(backup_path(name, member, backup).text, file_set_path(name, member).text);
    return good;
}

bool file_set_commit(const char *name, const char *backup)
{
    bool good;
    if (link_old_set(name))
        good = switch_by_links(name, backup);
    else if (errno == ENOSPC || errno == EDQUOT || errno == EIO)
        good = file_fail(file_set_path(name, SET_POSITIONS).text);
    else
        good = switch_by_renames(name, backup);
    file_set_abandon(name);
    return good;
}

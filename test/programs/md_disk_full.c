/* Preloaded, this fails the FULL_AT'th call that needs room for a restart set, as a full disk does.
 * With NO_LINKS set, the file system seems to have no symbolic links. */
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_full(const char *path)
{
    static long count;
    const char *moment = getenv("FULL_AT");
    if (!moment || !strstr(path, "out.restart") || ++count != strtol(moment, NULL, 10))
        return false;
    fputs("the disk is full\n", stderr);
    errno = ENOSPC;
    return true;
}

int rename(const char *old, const char *new)
{
    return is_full(new) ? -1 : renameat(AT_FDCWD, old, AT_FDCWD, new);
}

int mkdir(const char *path, mode_t mode)
{
    return is_full(path) ? -1 : mkdirat(AT_FDCWD, path, mode);
}

int symlink(const char *from, const char *to)
{
    errno = EPERM;
    return getenv("NO_LINKS") || is_full(to) ? -1 : symlinkat(from, AT_FDCWD, to);
}

int linkat(int fromfd, const char *from, int tofd, const char *to, int flags)
{
    return is_full(to) ? -1 : syscall(SYS_linkat, fromfd, from, tofd, to, flags);
}

int fsync(int fd)
{
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && is_full(path) ? -1 : 0;
}

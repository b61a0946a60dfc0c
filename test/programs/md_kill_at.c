/* Preloaded, this kills the process at the KILL_AT'th rename within a restart set's replacement.
 * With NO_LINKS set, the file system seems to have no links. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rename(const char *old, const char *new)
{
    static long count;
    const char *fatal = getenv("KILL_AT");
    if (strstr(new, "restart") && fatal && ++count == strtol(fatal, NULL, 10))
        raise(SIGKILL);
    return renameat(AT_FDCWD, old, AT_FDCWD, new);
}

int symlink(const char *from, const char *to)
{
    errno = EPERM;
    return getenv("NO_LINKS") ? -1 : symlinkat(from, AT_FDCWD, to);
}

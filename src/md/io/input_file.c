#include "md/io/input_file.h"

#include "md/base/failure.h"
#include "md/base/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

/* Returns NULL if there is none. A named pipe loses its writer when the first reader leaves, and
 * every input is opened once to see that it is there. */
static const char *objection(int descriptor, bool reread)
{
    struct stat status, null;
    struct statfs place;
    if (fstat(descriptor, &status) != 0)
        return strerror(errno);
    if (S_ISREG(status.st_mode))
        return NULL;
    if (S_ISDIR(status.st_mode))
        return "it is a folder";
    if (!S_ISFIFO(status.st_mode)) {
        bool is_null = stat("/dev/null", &null) == 0 && status.st_rdev == null.st_rdev;
        return is_null ? NULL : "it is a device, not a file";
    }
    bool from_shell = fstatfs(descriptor, &place) == 0 && place.f_type == PIPEFS_MAGIC;
    return from_shell && !reread ? NULL : "it is a pipe. Save its contents in a file";
}

int input_file_open(const char *path, bool reread)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
    int descriptor = open(path, flags), error = errno;
    char packed[PATH_MAX];
    if (descriptor < 0 && error == ENOENT &&
        snprintf(packed, sizeof packed, "%s.gz", path) < PATH_MAX)
        descriptor = open(packed, flags);
    const char *cause = descriptor < 0 ? strerror(error) : objection(descriptor, reread);
    if (!cause) {
        fcntl(descriptor, F_SETFL, 0);
        return descriptor;
    }
    fail("cannot open %.500s: %s.", path, cause);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

gzFile input_file_unpack(int descriptor)
{
    gzFile file = gzdopen(descriptor, "rb");
    if (!file)
        die("there is no memory left to read a file.");
    return file;
}

const char *input_file_error(gzFile file)
{
    int status, error = errno;
    gzerror(file, &status);
    if (status == Z_OK)
        return NULL;
    return status == Z_ERRNO ? strerror(error) : "the compressed data is damaged or cut short";
}

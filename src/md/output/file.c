#include "md/output/file.h"

#include "md/base/failure.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct path path_make(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

const char *path_leaf(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct path path_folder(const char *path)
{
    int length = path_leaf(path) - path;
    return length ? path_make("%.*s", length, path) : path_make(".");
}

bool file_fail(const char *path)
{
    return fail("cannot write %.500s: %s.", path, strerror(errno));
}

bool file_check_place(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = EISDIR;
        if (S_ISDIR(status.st_mode))
            return file_fail(path);
        if (!S_ISREG(status.st_mode))
            return true; /* such as /dev/null */
    } else if (errno != ENOENT) {
        return file_fail(path);
    }
    struct path folder = path_folder(path);
    if (access(folder.text, W_OK | X_OK) == 0)
        return true;
    if (errno == ENOENT)
        return fail("cannot write %s: the folder %s does not exist.", path, folder.text);
    return file_fail(path);
}

/* A named pipe that nobody reads is an error, where fopen() would wait. */
static FILE *open_at_once(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
    if (descriptor < 0)
        return NULL;
    fcntl(descriptor, F_SETFL, 0);
    FILE *file = fdopen(descriptor, "w");
    if (!file)
        close(descriptor);
    return file;
}

FILE *file_create(const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    FILE *file = NULL;
    if (!exists || rename(path, path_make("%s.BAK", path).text) == 0)
        file = open_at_once(path);
    if (!file)
        file_fail(path);
    return file;
}

bool file_flush(FILE *file, const char *path)
{
    return (fflush(file) == 0 && !ferror(file)) || file_fail(path);
}

bool file_sync(FILE *file, const char *path)
{
    return file_flush(file, path) &&
           (fsync(fileno(file)) == 0 || errno == EINVAL || file_fail(path));
}

bool file_close(FILE *file, const char *path)
{
    bool good = file_sync(file, path);
    return fclose(file) == 0 ? good : good && file_fail(path);
}

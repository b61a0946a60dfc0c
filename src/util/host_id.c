#include "util/host_id.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

/* FNV-1a. A negative length, as from a failed read, adds nothing. */
static uint64_t mix(uint64_t hash, const char *text, ssize_t length)
{
    for (ssize_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)text[i]) * UINT64_C(0x100000001b3);
    return hash;
}

const char *host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    if (!*name)
        gethostname(name, sizeof name - 1);
    return name;
}

struct host_id host_id_read(void)
{
    const char *name = host_name();
    char text[128];
    ssize_t length = -1;
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file >= 0) {
        length = read(file, text, sizeof text);
        close(file);
    }
    uint64_t machine = mix(UINT64_C(0xcbf29ce484222325), text, length);
    uint64_t host = mix(machine, name, (ssize_t)strlen(name));
    struct host_id host_id = {.machine = length > 0 ? machine : host};
    host = mix(host, text, readlink("/proc/self/ns/pid", text, sizeof text));
    host_id.host = mix(host, text, readlink("/proc/self/ns/net", text, sizeof text));
    return host_id;
}

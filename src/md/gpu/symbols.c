#include "md/gpu/symbols.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

bool symbols_load(const char *library, const char *what, const struct symbol *symbols, char *error,
                  size_t error_size)
{
    /* Never closed: drivers leave threads and exit handlers behind. */
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        snprintf(error, error_size, "%s is not installed (%s)", what, dlerror());
        return false;
    }
    for (; symbols->name; symbols++) {
        void *address = dlsym(handle, symbols->name);
        if (!address) {
            snprintf(error, error_size, "%s is too old (%s has no %s)", what, library,
                     symbols->name);
            return false;
        }
        memcpy(symbols->pointer, &address, sizeof address);
    }
    return true;
}

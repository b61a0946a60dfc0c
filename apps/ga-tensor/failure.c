#include "failure.h"

#include "util/drain.h"

#include <err.h>
#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char failure[512];

bool fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure, sizeof failure, format, arguments);
    va_end(arguments);
    return false;
}

void *allocate(size_t count, size_t size)
{
    void *memory;
    if (posix_memalign(&memory, 64, count * size) != 0) {
        warnx("cannot allocate %zu MiB. Use smaller tiles or tensors.", count * size >> 20);
        drain_standard_error();
        MPI_Abort(MPI_COMM_WORLD, 1);
        abort();
    }
    return memset(memory, 0, count * size);
}

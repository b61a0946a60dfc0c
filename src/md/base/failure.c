#include "failure.h"

#include "collective.h"

#include <limits.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char failure[1024];

bool fail(const char *format, ...)
{
    char text[sizeof failure];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(failure, text, sizeof failure);
    return false;
}

bool failure_agree(bool ok, MPI_Comm comm)
{
    int first = INT_MAX;
    if (!ok)
        MPI_Comm_rank(comm, &first);
    collective_reduce(&first, 1, MPI_INT, MPI_MIN, comm);
    if (first == INT_MAX)
        return true;
    collective_broadcast(failure, sizeof failure, MPI_CHAR, first, comm);
    return false;
}

void die(const char *format, ...)
{
    char text[sizeof failure];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "wraith-md: %s\n", text);
    int started;
    MPI_Initialized(&started);
    if (started)
        MPI_Abort(MPI_COMM_WORLD, 1);
    exit(1);
}

void *allocate(size_t count, size_t size)
{
    size_t bytes;
    bool possible = !__builtin_mul_overflow(count, size, &bytes) && bytes < SIZE_MAX / 2;
    void *memory = possible ? aligned_alloc(64, bytes / 64 * 64 + 64) : NULL;
    if (!memory)
        die("cannot allocate %.0f MiB. Use more nodes or a smaller system.",
            (double)count * (double)size / (1 << 20));
    return memset(memory, 0, bytes);
}

void *reserve(void *array, size_t *capacity, size_t needed, size_t size)
{
    if (array && needed <= *capacity)
        return array;
    size_t larger = needed + needed / 4 + 8;
    void *grown = allocate(larger, size);
    if (array)
        memcpy(grown, array, *capacity * size);
    free(array);
    *capacity = larger;
    return grown;
}

#include "md/nonbonded/storage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

void *storage_allocate(size_t count, size_t size)
{
    size_t bytes = (count * size / CACHE_LINE + 1) * CACHE_LINE;
    void *memory = aligned_alloc(CACHE_LINE, bytes);
    if (!memory) {
        fprintf(stderr,
                "wraith-md: cannot allocate %zu bytes for the short-range forces. Use more nodes "
                "or a smaller system.\n",
                bytes);
        exit(EXIT_FAILURE);
    }
    return memset(memory, 0, bytes);
}

void *storage_reserve(void *array, size_t *capacity, size_t count, size_t size)
{
    if (array && count <= *capacity)
        return array;
    size_t larger = count + count / 4;
    void *copy = storage_allocate(larger, size);
    if (array)
        memcpy(copy, array, *capacity * size);
    free(array);
    *capacity = larger;
    return copy;
}

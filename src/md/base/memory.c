#include "md/base/memory.h"

#include "md/base/fatal.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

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

float *allocate_grid(size_t floats)
{
    size_t bytes = (floats * sizeof(float) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = floats * sizeof(float) > HUGE_PAGE / 4 ? aligned_alloc(HUGE_PAGE, bytes) : NULL;
    if (memory) {
        madvise(memory, bytes, MADV_HUGEPAGE);
        return memset(memory, 0, bytes);
    }
    return allocate(floats, sizeof(float));
}

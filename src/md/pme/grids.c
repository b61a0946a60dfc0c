#include "md/pme/grids.h"

#include "md/base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

float *grid_allocate(size_t floats)
{
    size_t bytes = (floats * sizeof(float) + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    void *memory = floats * sizeof(float) > HUGE_PAGE / 4 ? aligned_alloc(HUGE_PAGE, bytes) : NULL;
    if (memory) {
        madvise(memory, bytes, MADV_HUGEPAGE);
        return memset(memory, 0, bytes);
    }
    return allocate(floats, sizeof(float));
}

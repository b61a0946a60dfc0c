#include "target/stripes.h"

#include "memory/arena.h"

int stripes_locate(int64_t *offset)
{
    static struct latch *stripes;
    static int64_t place;
    if (!stripes) {
        int error = arena_allocate(STRIPES * sizeof *stripes, &place, &stripes);
        if (error)
            return error;
    }
    *offset = place;
    return MPI_SUCCESS;
}

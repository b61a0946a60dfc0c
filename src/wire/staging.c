#include "wire/staging.h"

#include "util/copy.h"
#include "util/log.h"
#include "wire/protocol.h"

#include <stdlib.h>

static char *spare[64];
static int spares, in_use;

char *staging_take(void)
{
    in_use++;
    if (spares)
        return spare[--spares];
    char *room = aligned_alloc(COPY_SLACK, STAGED_CHUNK + COPY_SLACK);
    if (!room)
        log_fatal("out of memory for a buffer of %s", log_size(STAGED_CHUNK).text);
    return copy_safe_place(room);
}

void staging_give(char *buffer)
{
    if (!buffer)
        return;
    in_use--;
    if (spares < (int)COUNT_OF(spare))
        spare[spares++] = buffer;
    else
        free(buffer - (uintptr_t)buffer % COPY_SLACK);
}

int staging_in_use(void)
{
    return in_use;
}

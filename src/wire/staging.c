#include "wire/staging.h"

#include "util/copy.h"
#include "util/log.h"
#include "wire/protocol.h"

#include <stdlib.h>

char *staging_take(struct staging *staging)
{
    staging->in_use++;
    if (staging->spares)
        return staging->spare[--staging->spares];
    char *room = aligned_alloc(COPY_SLACK, STAGED_CHUNK + COPY_SLACK);
    if (!room)
        log_fatal("out of memory for a buffer of %s", log_size(STAGED_CHUNK).text);
    return copy_safe_place(room);
}

void staging_give(struct staging *staging, char *buffer)
{
    if (!buffer)
        return;
    staging->in_use--;
    if (staging->spares < (int)COUNT_OF(staging->spare))
        staging->spare[staging->spares++] = buffer;
    else
        free(buffer - (uintptr_t)buffer % COPY_SLACK);
}

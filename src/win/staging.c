#include "win/staging.h"

#include "node/log.h"
#include "win/protocol.h"

#include <stdlib.h>

static char *spare[64];
static int spares, in_use;

char *staging_take(void)
{
    in_use++;
    return spares ? spare[--spares] : resize_or_die(NULL, 1, STAGED_CHUNK);
}

void staging_give(char *buffer)
{
    if (!buffer)
        return;
    in_use--;
    if (spares < (int)COUNT_OF(spare))
        spare[spares++] = buffer;
    else
        free(buffer);
}

int staging_in_use(void)
{
    return in_use;
}

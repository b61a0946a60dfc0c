#include "casper.h"

#include "job/settings.h"

int CSP_ghost_size(int *ng)
{
    if (!ng)
        return -1;
    *ng = settings.disable ? 0 : settings.ghosts;
    return 0;
}

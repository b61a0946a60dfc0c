#include "extensions.h"

#include <dlfcn.h>

#define FIND(name) (wraith->name = dlsym(RTLD_DEFAULT, "wraith_" #name))

bool extensions_find(struct extensions *wraith, MPI_Win window)
{
    int served = 0;
    if (FIND(win_is_served) && FIND(win_set_counters) && FIND(put_counted) && FIND(put_multicast) &&
        FIND(counter_wait) && FIND(allreduce_counted) && FIND(alltoall_counted))
        wraith->win_is_served(window, &served);
    return served;
}

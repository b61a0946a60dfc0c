#include "target/presence.h"

#include "job/job.h"
#include "memory/arena.h"

#include <sys/uio.h>

static int64_t size(void)
{
    return (int64_t)(sizeof(struct presence) + job.size * (sizeof(uint32_t) + sizeof(atomic_bool)));
}

struct presence *presence_locate(int64_t *offset)
{
    static struct presence *presence;
    static int64_t place;
    if (!presence && arena_allocate(size(), &place, &presence))
        return NULL;
    *offset = place;
    return presence;
}

struct presence *presence_reach(const struct control *control)
{
    return control->presence ? view_reach(control->owner, control->presence, size()) : NULL;
}

bool presence_is_in_mpi(const struct presence *presence, int process)
{
    int depth = 0;
    struct iovec near = {&depth, sizeof depth},
                 far = {(void *)presence->depth_address, sizeof depth};
    return process_vm_readv(job.processes[process].pid, &near, 1, &far, 1, 0) > 0 && depth > 0;
}

#include "target/presence.h"

#include "job/job.h"
#include "memory/arena.h"

static int64_t size(void)
{
    return (int64_t)(sizeof(struct presence) + job.size * sizeof(uint32_t));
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

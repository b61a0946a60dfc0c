/* Prints the headroom that the control groups leave, for a made-up procfs. */
#include "memory/cgroup.h"
#include "util/procfile.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    struct cgroup_room room = cgroup_room(argv[argc - 1]);
    if (room.limit == PROCFILE_UNLIMITED && room.unused == PROCFILE_UNLIMITED)
        puts("unlimited");
    else
        printf("%" PRId64 " of %" PRId64 "\n", room.unused, room.limit);
    return 0;
}

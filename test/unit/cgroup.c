/* Prints the headroom that the control groups leave, for a made-up procfs. */
#include "win/cgroup.h"
#include "node/procfile.h"

#include <inttypes.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int64_t bytes = cgroup_headroom(argv[argc - 1]);
    if (bytes == PROCFILE_UNLIMITED)
        puts("unlimited");
    else
        printf("%" PRId64 "\n", bytes);
    return 0;
}

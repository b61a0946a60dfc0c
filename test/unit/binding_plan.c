/* Binds processes on a synthetic topology and prints the plan, and on standard error the
 * position of each rank's ghost.
 *
 * usage: binding_plan TOPOLOGY THREADS:CPUS...
 * 0 threads makes a ghost, and CPUS is a list such as 0-3. */
#include "job/binding_plan.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    static const char *const kinds[] = {"shared", "thread", "core"};
    struct binding bindings[64] = {0};
    int count = argc - 2;
    hwloc_topology_t topology;
    if (count < 1 || count > 64 || hwloc_topology_init(&topology) ||
        hwloc_topology_set_synthetic(topology, argv[1]) || hwloc_topology_load(topology))
        return EXIT_FAILURE;
    for (int i = 0; i < count; i++) {
        char *colon;
        bindings[i].threads = (int)strtol(argv[i + 2], &colon, 10);
        bindings[i].cpus = hwloc_bitmap_alloc();
        hwloc_bitmap_list_sscanf(bindings[i].cpus, colon + 1);
    }
    puts(binding_plan(topology, bindings, count) != SHORT_OF_NONE ? "crowded" : "roomy");
    for (int i = 0; i < count; i++) {
        char cpus[128];
        hwloc_bitmap_list_snprintf(cpus, sizeof cpus, bindings[i].cpus);
        printf("%s:%s\n", bindings[i].threads ? "rank" : kinds[bindings[i].kind], cpus);
    }
    for (int i = 0; i < count; i++)
        if (bindings[i].threads)
            fprintf(stderr, "%d\n", bindings[i].ghost);
    return EXIT_SUCCESS;
}

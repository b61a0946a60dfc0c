/* Finds the device that shares the most of the machine's topology with this process. */
#include "md/gpu/device.h"

#ifdef MD_HAVE_HWLOC
#include <hwloc.h>

/* The share of a process's cores that is attached to the device's bus. */
static int closeness(hwloc_topology_t topology, hwloc_const_cpuset_t cores, const char *address)
{
    hwloc_obj_t device = hwloc_get_pcidev_by_busidstring(topology, address);
    hwloc_bitmap_t shared = hwloc_bitmap_alloc();
    int count = 0;
    if (device && shared &&
        hwloc_bitmap_and(shared, cores, hwloc_get_non_io_ancestor_obj(topology, device)->cpuset) ==
            0)
        count = hwloc_bitmap_weight(shared);
    hwloc_bitmap_free(shared);
    return count;
}

static void measure(const struct device_info *devices, int count, int *scores)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    if (cores && hwloc_topology_load(topology) == 0 &&
        hwloc_get_cpubind(topology, cores, HWLOC_CPUBIND_PROCESS) == 0)
        for (int i = 0; i < count; i++)
            scores[i] = closeness(topology, cores, devices[i].pci_address);
    hwloc_bitmap_free(cores);
    hwloc_topology_destroy(topology);
}
#endif

int device_nearest(const struct device_info *devices, int count, int node_rank)
{
    if (count == 1)
        return 0;
    int scores[MAX_DEVICES] = {0}, nearest[MAX_DEVICES] = {0}, ties = 1;
#ifdef MD_HAVE_HWLOC
    measure(devices, count, scores);
#else
    (void)devices;
#endif
    for (int i = 1; i < count; i++) {
        if (scores[i] > scores[nearest[0]])
            ties = 0;
        if (ties == 0 || scores[i] == scores[nearest[0]])
            nearest[ties++] = i;
    }
    return nearest[node_rank % ties];
}

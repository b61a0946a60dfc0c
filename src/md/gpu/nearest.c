/* Finds the device that shares the most of the machine's topology with this process. */
#include "md/gpu/device.h"

#include <stdlib.h>

#include "md/base/memory.h"

#ifdef MD_HAVE_HWLOC
#include <hwloc.h>
#include <hwloc/glibc-sched.h>

/* How many of a process's cores are attached to the device's bus. */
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

static void measure(const struct device_info *devices, int count,
                    const struct gpu_affinity *affinity, int (*scores)[MAX_DEVICES])
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) != 0)
        return;
    hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    /* Other processes may have cores that this one's control group lacks. */
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    hwloc_bitmap_t cores = hwloc_bitmap_alloc();
    bool loaded = cores && hwloc_topology_load(topology) == 0;
    for (int process = 0; loaded && process < affinity->count; process++) {
        hwloc_cpuset_from_glibc_sched_affinity(topology, cores, &affinity->cores[process],
                                               sizeof affinity->cores[process]);
        for (int i = 0; i < count; i++)
            scores[process][i] = closeness(topology, cores, devices[i].pci_address);
    }
    hwloc_bitmap_free(cores);
    hwloc_topology_destroy(topology);
}
#endif

/* A mask often lacks a few cores that the system keeps, so a device with at least half of the best
 * score counts as near. */
static int least_used_near(const int scores[], const int users[], int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        if (scores[i] > scores[best])
            best = i;
    int chosen = best;
    for (int i = 0; i < count; i++)
        if (2 * scores[i] >= scores[best] && users[i] < users[chosen])
            chosen = i;
    return chosen;
}

/* Every process repeats the choices of those before it, so none need tell another. */
int device_nearest(const struct device_info *devices, int count,
                   const struct gpu_affinity *affinity)
{
    if (count == 1)
        return 0;
    int(*scores)[MAX_DEVICES] = allocate(affinity->count, sizeof *scores);
#ifdef MD_HAVE_HWLOC
    measure(devices, count, affinity, scores);
#else
    (void)devices;
#endif
    int users[MAX_DEVICES] = {0}, chosen = 0;
    for (int process = 0; process < affinity->count; process++) {
        chosen = least_used_near(scores[process], users, count);
        users[chosen]++;
    }
    free(scores);
    return chosen;
}

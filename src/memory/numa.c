#include "memory/numa.h"

#include "memory/view.h"
#include "util/base.h"

#include <limits.h>
#include <linux/mempolicy.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux can be built for this many. */
enum { MOST_NODES = 1024, MOST_CPUS = 8192 };

struct policy {
    int mode;
    unsigned long nodes[MOST_NODES / LONG_BIT];
};

static bool is_bound_within(unsigned node)
{
    cpu_set_t cpus[MOST_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof cpus, cpus) != 0)
        return false;
    for (int cpu = 0; cpu < MOST_CPUS; cpu++) {
        char path[64];
        if (!CPU_ISSET_S(cpu, sizeof cpus, cpus))
            continue;
        snprintf(path, sizeof path, "/sys/devices/system/node/node%u/cpu%d", node, cpu);
        if (access(path, F_OK) != 0)
            return false;
    }
    return true;
}

/* The process's own, as from numactl, or else a preference for the node that it is bound to. */
static struct policy find_policy(void)
{
    struct policy policy = {MPOL_DEFAULT, {0}};
    unsigned node;
    syscall(SYS_get_mempolicy, &policy.mode, policy.nodes, MOST_NODES + 1UL, NULL, 0UL);
    if (policy.mode == MPOL_DEFAULT && syscall(SYS_getcpu, NULL, &node, NULL) == 0 &&
        node < MOST_NODES && is_bound_within(node)) {
        policy.mode = MPOL_PREFERRED;
        policy.nodes[node / LONG_BIT] = 1UL << node % LONG_BIT;
    }
    return policy;
}

/* A policy on shared memory belongs to the file, and outlives the mapping through which it was set.
 * A view will not do for that: it would be split, and the kernel skips a mapping that has had the
 * same policy, even if a neighbour has changed the file's since. */
void numa_adopt(int process, int64_t offset, int64_t size)
{
    static struct policy policy = {.mode = -1};
    if (policy.mode < 0)
        policy = find_policy();
    int64_t start = round_up(offset, getpagesize());
    size = offset + size - start;
    if (policy.mode == MPOL_DEFAULT || size <= 0)
        return;
    int file = view_open_file(process);
    void *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, file, start);
    view_close_file(file);
    if (memory == MAP_FAILED)
        return;
    syscall(SYS_mbind, memory, size, (long)policy.mode, policy.nodes, MOST_NODES + 1UL, 0UL);
    munmap(memory, size);
}

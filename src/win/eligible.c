#include "win/eligible.h"

#include "job/job.h"
#include "job/settings.h"
#include "memory/access.h"
#include "memory/device.h"
#include "util/info.h"
#include "util/log.h"

#include <stdatomic.h>
#include <string.h>

static enum obstacle find_obstacle(const struct roster *roster, int flavour)
{
    if (roster->has_strangers)
        return OBSTACLE_OTHER_JOB;
    bool one_node = roster_is_one_node(roster);
    if (node_access.cannot_map)
        return OBSTACLE_NO_MAPPING;
    if (node_access.cannot_copy &&
        (flavour == MPI_WIN_FLAVOR_CREATE || flavour == MPI_WIN_FLAVOR_DYNAMIC))
        return OBSTACLE_NO_COPYING;
    if (!one_node && flavour == MPI_WIN_FLAVOR_SHARED)
        return OBSTACLE_SEVERAL_NODES;
    return one_node || roster->all_have_ghosts ? OBSTACLE_NONE : OBSTACLE_NO_GHOST;
}

static void explain(enum obstacle obstacle, MPI_Comm comm)
{
    static atomic_bool explained[OBSTACLES];
    int rank;
    PMPI_Comm_rank(comm, &rank);
    if (rank != 0 || atomic_exchange(&explained[obstacle], true))
        return;
    if (obstacle == OBSTACLE_NO_MAPPING)
        log_message("windows pass to the host MPI, because the processes of a node cannot open "
                    "one another's /proc/PID/fd (%s). Run them as one user, in one container.",
                    strerror(node_access.cannot_map));
    else if (obstacle == OBSTACLE_NO_COPYING)
        log_message("created and dynamic windows pass to the host MPI, because the kernel refuses "
                    "process_vm_readv (%s). Check kernel.yama.ptrace_scope and the container's "
                    "seccomp profile, or use MPI_Win_allocate.",
                    strerror(node_access.cannot_copy));
    else if (obstacle == OBSTACLE_NO_GHOST && settings.ghosts > 0)
        log_message("a window passes to the host MPI, because one of its nodes has a single "
                    "process and so no ghost. Start one more on each node, or use wraith-run.");
    else if (obstacle == OBSTACLE_SEVERAL_NODES)
        log_message("a shared window passes to the host MPI, because it spans nodes. Make its "
                    "communicator with MPI_Comm_split_type.");
    else if (obstacle == OBSTACLE_OTHER_JOB && settings.verbose)
        log_message("a window passes to the host MPI, because it spans several jobs.");
    else if (obstacle >= OBSTACLE_DEVICE && settings.verbose)
        log_message("a window passes to the host MPI, because %s.", obstacle_texts[obstacle].cause);
}

/* Casper's switch, which like there must be the same on every rank. */
static bool is_declined(MPI_Info info)
{
    return settings.async ? info_is(info, "async_config", "off")
                          : !info_is(info, "async_config", "on");
}

struct roster *eligible_roster(MPI_Comm comm, int flavour, MPI_Info info, enum obstacle *obstacle)
{
    struct roster *roster = job.active && !is_declined(info) ? roster_of(comm) : NULL;
    *obstacle = roster ? find_obstacle(roster, flavour) : OBSTACLE_DECLINED;
    if (!roster || *obstacle == OBSTACLE_NONE)
        return roster;
    explain(*obstacle, comm);
    return NULL;
}

bool eligible_needs_host(const struct window_order *order)
{
    if (order->flavour == MPI_WIN_FLAVOR_CREATE)
        return order->base && order->size > 0 && GUARDED(device_probe(order->base));
    return order->flavour == MPI_WIN_FLAVOR_DYNAMIC && device_is_possible &&
           !hints_assert_host_memory(order->info) && !info_is(order->info, "async_config", "on");
}

enum obstacle eligible_device_obstacle(const struct window_order *order)
{
    enum obstacle obstacle =
        order->flavour == MPI_WIN_FLAVOR_DYNAMIC ? OBSTACLE_DEVICE_MAY_ATTACH : OBSTACLE_DEVICE;
    explain(obstacle, order->comm);
    return obstacle;
}

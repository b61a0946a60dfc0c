#include "win/eligible.h"

#include "job/job.h"
#include "job/settings.h"
#include "memory/access.h"
#include "memory/device.h"
#include "util/info.h"
#include "util/log.h"

#include <stdatomic.h>
#include <string.h>

static enum pass_reason find_reason(const struct rank_map *rank_map, int flavour)
{
    if (rank_map->has_strangers)
        return PASS_OTHER_JOB;
    bool one_node = rank_map_is_one_node(rank_map);
    if (node_access.cannot_map)
        return PASS_NO_MAPPING;
    if (node_access.cannot_copy &&
        (flavour == MPI_WIN_FLAVOR_CREATE || flavour == MPI_WIN_FLAVOR_DYNAMIC))
        return PASS_NO_COPYING;
    if (!one_node && flavour == MPI_WIN_FLAVOR_SHARED)
        return PASS_SEVERAL_NODES;
    return one_node || rank_map->all_have_ghosts ? PASS_NONE : PASS_NO_GHOST;
}

static void explain(enum pass_reason reason, MPI_Comm comm)
{
    static atomic_bool explained[PASS_REASONS];
    int rank;
    PMPI_Comm_rank(comm, &rank);
    if (rank != 0 || atomic_exchange(&explained[reason], true))
        return;
    if (reason == PASS_NO_MAPPING)
        log_message("windows pass to the MPI library, because the processes of a node cannot open "
                    "one another's /proc/PID/fd (%s). Run them as one user, in one container.",
                    strerror(node_access.cannot_map));
    else if (reason == PASS_NO_COPYING)
        log_message(
            "created and dynamic windows pass to the MPI library, because the kernel refuses "
            "process_vm_readv (%s). Check kernel.yama.ptrace_scope and the container's "
            "seccomp profile, or use MPI_Win_allocate.",
            strerror(node_access.cannot_copy));
    else if (reason == PASS_NO_GHOST && settings.ghosts > 0)
        log_message("a window passes to the MPI library, because one of its nodes has a single "
                    "process and so no ghost. Start one more on each node, or use wraith-run.");
    else if (reason == PASS_SEVERAL_NODES)
        log_message("a shared window passes to the MPI library, because it spans nodes. Make its "
                    "communicator with MPI_Comm_split_type.");
    else if (reason == PASS_OTHER_JOB && settings.verbose)
        log_message("a window passes to the MPI library, because it spans several jobs.");
    else if (reason >= PASS_DEVICE && settings.verbose)
        log_message("a window passes to the MPI library, because %s.", pass_reasons[reason].cause);
}

/* Casper's switch, which like there must be the same on every rank. */
static bool is_declined(MPI_Info info)
{
    return settings.async ? info_is(info, "async_config", "off")
                          : !info_is(info, "async_config", "on");
}

struct rank_map *eligible_rank_map(MPI_Comm comm, int flavour, MPI_Info info,
                                   enum pass_reason *reason)
{
    struct rank_map *rank_map = job.active && !is_declined(info) ? rank_map_of(comm) : NULL;
    *reason = rank_map ? find_reason(rank_map, flavour) : PASS_DECLINED;
    if (!rank_map || *reason == PASS_NONE)
        return rank_map;
    explain(*reason, comm);
    return NULL;
}

bool eligible_needs_native(const struct window_args *args)
{
    if (args->flavour == MPI_WIN_FLAVOR_CREATE)
        return args->base && args->size > 0 && LOCKED(device_probe(args->base));
    return args->flavour == MPI_WIN_FLAVOR_DYNAMIC && device_is_possible &&
           !hints_assert_host_memory(args->info) && !info_is(args->info, "async_config", "on");
}

enum pass_reason eligible_device_reason(const struct window_args *args)
{
    enum pass_reason reason =
        args->flavour == MPI_WIN_FLAVOR_DYNAMIC ? PASS_DEVICE_MAY_ATTACH : PASS_DEVICE;
    explain(reason, args->comm);
    return reason;
}

#include "win/eligible.h"

#include "node/info.h"
#include "node/job.h"
#include "node/log.h"
#include "node/settings.h"
#include "win/access.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

static enum obstacle find_obstacle(const int *processes, int size, int flavour)
{
    bool one_node = true, all_have_ghosts = true;
    for (int i = 0; i < size; i++) {
        if (processes[i] == MPI_UNDEFINED)
            return OBSTACLE_OTHER_JOB;
        one_node &= job_shares_node(processes[i]);
        all_have_ghosts &= job.processes[processes[i]].ghost != NO_PROCESS;
    }
    if (node_access.cannot_map)
        return OBSTACLE_NO_MAPPING;
    if (node_access.cannot_copy &&
        (flavour == MPI_WIN_FLAVOR_CREATE || flavour == MPI_WIN_FLAVOR_DYNAMIC))
        return OBSTACLE_NO_COPYING;
    if (!one_node && flavour == MPI_WIN_FLAVOR_SHARED)
        return OBSTACLE_SEVERAL_NODES;
    return one_node || all_have_ghosts ? OBSTACLE_NONE : OBSTACLE_NO_GHOST;
}

static void explain(enum obstacle obstacle)
{
    static atomic_bool explained[OBSTACLES];
    if (atomic_exchange(&explained[obstacle], true))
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
}

/* Casper's switch, which like there must be the same on every rank. */
static bool is_declined(MPI_Info info)
{
    return settings.async ? info_is(info, "async_config", "off")
                          : !info_is(info, "async_config", "on");
}

/* Returns NULL unless `comm` is an intracommunicator and we are running. */
static int *list_processes(MPI_Comm comm, int *size)
{
    int inter = 1;
    if (!job.active || comm == MPI_COMM_NULL || PMPI_Comm_test_inter(comm, &inter) || inter)
        return NULL;
    MPI_Group group;
    PMPI_Comm_group(comm, &group);
    PMPI_Comm_size(comm, size);
    int *processes;
    job_translate(group, *size, job.group, &processes);
    PMPI_Group_free(&group);
    return processes;
}

int *eligible_processes(MPI_Comm comm, int flavour, MPI_Info info, enum obstacle *obstacle)
{
    int rank, size;
    int *processes = job.active && !is_declined(info) ? list_processes(comm, &size) : NULL;
    *obstacle = processes ? find_obstacle(processes, size, flavour) : OBSTACLE_DECLINED;
    if (!processes || *obstacle == OBSTACLE_NONE)
        return processes;
    PMPI_Comm_rank(comm, &rank);
    if (rank == 0)
        explain(*obstacle);
    free(processes);
    return NULL;
}

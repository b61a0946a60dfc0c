#include "memory/access.h"
#include "util/process_tree.h"

#include "job/job.h"
#include "job/progress.h"
#include "memory/device.h"
#include "memory/handover.h"
#include "memory/view.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { DEEPEST_TREE = 64 };

struct access node_access;

static void agree(void)
{
    WAIT_FOR_CALL(WAIT_FOR_START, PMPI_Iallreduce, MPI_IN_PLACE, &node_access, 2, MPI_INT, MPI_MAX,
                  job.everyone);
}

/* The kernel checks permission before it looks at the address, and page 0 is never mapped. */
static int try_to_copy(int pid)
{
    char byte = 0;
    struct iovec near = {&byte, 1}, far = {NULL, 1};
    if (process_vm_readv(pid, &near, 1, &far, 1, 0) < 0 && errno != EFAULT)
        return errno;
    return process_vm_writev(pid, &near, 1, &far, 1, 0) < 0 && errno != EFAULT ? errno : 0;
}

static void try_neighbours(void)
{
    node_access = (struct access){0};
    for (int i = 0; i < job.size; i++) {
        if (!job_shares_node(i) || job_is_ghost(i))
            continue;
        int file = view_open_file(i);
        view_close_file(file);
        if (file < 0)
            node_access.cannot_map = job.processes[i].arena_fd < 0 ? ENOSYS : errno;
        if (i != job.self && !node_access.cannot_copy)
            node_access.cannot_copy = try_to_copy(job.processes[i].pid);
    }
    agree();
}

static bool descends_from(int pid, int ancestor)
{
    for (int depth = 0; pid > 1 && pid != ancestor && depth < DEEPEST_TREE; depth++)
        pid = process_parent(pid);
    return pid == ancestor;
}

/* Yama lets a process name one other, whose descendants may then reach it. We name the closest
 * ancestor that the whole node shares, which is the launcher's agent, and never init. */
static void admit_neighbours(void)
{
    int ancestor = getppid();
    for (int i = 0; i < job.size; i++)
        while (job_shares_node(i) && ancestor > 1 && !descends_from(job.processes[i].pid, ancestor))
            ancestor = process_parent(ancestor);
    if (ancestor > 1)
        prctl(PR_SET_PTRACER, (unsigned long)ancestor, 0UL, 0UL, 0UL);
}

static bool all_have_arenas(void)
{
    for (int i = 0; i < job.size; i++)
        if (job.processes[i].arena_fd < 0)
            return false;
    return true;
}

void access_probe(void)
{
    device_start();
    try_neighbours();
    if (node_access.cannot_map && all_have_arenas()) {
        handover_exchange();
        try_neighbours();
    }
    if (node_access.cannot_copy != EPERM)
        return;
    if (!job_is_ghost(job.self))
        admit_neighbours();
    agree();
    try_neighbours();
}

#include "win/headroom.h"
#include "node/procfile.h"

#include "node/base.h"
#include "node/job.h"
#include "win/cgroup.h"
#include "win/view.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/resource.h>

/* For the host MPI's buffers, and for the program to deal with a refusal. */
#define RESERVE (16 * MIB)
#define RESERVE_PER_PROCESS (2 * MIB)

/* A page table takes a 512th of what it maps, in each process that touches that. */
enum { SHARE_OF_PAGE_TABLES = 128 };

/* A look at the free memory reads several files. While there is plenty, small blocks share one. */
#define CREDIT (4 * MIB)
#define CREDIT_TIME (20 * MILLISECOND)

static int64_t credit, credit_end;
static int lock = -1;

int64_t headroom_of_memory(void)
{
    int64_t host = KIB * procfile_figure("/proc", "meminfo", "MemAvailable:", PROCFILE_UNLIMITED);
    int64_t unused = smaller(cgroup_headroom("/proc"), host);
    unused -= unused / SHARE_OF_PAGE_TABLES + RESERVE + job.host_size * RESERVE_PER_PROCESS;
    return larger(unused, 0);
}

/* The kernel drops it if its holder dies. If it cannot be had, the reserve must do. */
static void take_lock(int kind)
{
    while (lock >= 0 && flock(lock, kind) != 0 && errno == EINTR)
        continue;
}

/* While every process of the host could take a step, they share a lock on the arena of the first
 * and work at the same time. After that they take turns, so that each sees what is really left. */
int64_t headroom_claim(int64_t step, int64_t wanted)
{
    int64_t now = clock_now();
    if (wanted <= credit && now < credit_end) {
        credit -= step;
        return wanted;
    }
    lock = view_open_file(job.host_leader);
    take_lock(LOCK_SH);
    int64_t available = headroom_of_memory();
    bool plenty = available >= job.host_size * (HEADROOM_STEP + CREDIT);
    credit = plenty ? CREDIT : 0;
    credit_end = now + CREDIT_TIME;
    if (plenty)
        return available;
    take_lock(LOCK_EX);
    return headroom_of_memory();
}

void headroom_release(void)
{
    take_lock(LOCK_UN);
    view_close_file(lock);
    lock = -1;
}

int64_t headroom_of_file(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

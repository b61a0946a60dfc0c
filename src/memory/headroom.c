#include "memory/headroom.h"
#include "util/procfile.h"

#include "job/job.h"
#include "memory/cgroup.h"
#include "util/base.h"

#include <sys/resource.h>

/* For the MPI library's buffers, and for the program to deal with a refusal. */
#define RESERVE (16 * MIB)
#define RESERVE_PER_PROCESS (2 * MIB)

/* A page table takes a 512th of what it maps, in each process that touches that. */
enum { SHARE_OF_PAGE_TABLES = 128 };

/* A look at the free memory reads several files, so it gives credit for the blocks that follow: a
 * part of this process's share, for a short time. */
enum { CREDITS_PER_SHARE = 4 };
#define CREDIT_TIME (20 * MILLISECOND)

static int64_t credit, full_credit, credit_end;

int64_t headroom_of_memory(void)
{
    int64_t host = KIB * procfile_figure("/proc", "meminfo", "MemAvailable:", PROCFILE_UNLIMITED);
    int64_t unused = smaller(cgroup_room("/proc").unused, host);
    unused -= unused / SHARE_OF_PAGE_TABLES + RESERVE + job.host_size * RESERVE_PER_PROCESS;
    return larger(unused, 0);
}

int64_t headroom_capacity(void)
{
    int64_t host = procfile_figure("/proc", "meminfo", "MemTotal:", PROCFILE_UNLIMITED) +
                   procfile_figure("/proc", "meminfo", "SwapTotal:", 0);
    return smaller(cgroup_room("/proc").limit, KIB * smaller(host, PROCFILE_UNLIMITED));
}

bool headroom_is_ample(int64_t size)
{
    int64_t now = clock_read(CLOCK_MONOTONIC_COARSE);
    if (size > credit || now >= credit_end) {
        credit = full_credit = headroom_of_memory() / CREDITS_PER_SHARE / job.host_size;
        credit_end = now + CREDIT_TIME;
    }
    bool ample = size <= credit;
    if (ample)
        credit -= size;
    else
        credit_end = now; /* the block may be granted all the same */
    return ample;
}

void headroom_refund(int64_t size)
{
    credit = smaller(credit + size, full_credit);
}

int64_t headroom_of_file(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur > INT64_MAX)
        return INT64_MAX;
    return (int64_t)limit.rlim_cur;
}

/* What a thread that mostly sleeps asks of the kernel's scheduler. */
#ifndef UTIL_SCHEDULING_H
#define UTIL_SCHEDULING_H

#include "util/base.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Linux can be built for this many. It refuses a set too small for all that it might ever see,
 * however few there are. */
enum { MOST_CPUS = 8192, CPU_SETS = MOST_CPUS / CPU_SETSIZE };

/* Since Linux 6.12 a task that asks for a short slice preempts a long-running one when it wakes.
 * Older kernels ignore the request. glibc has no wrapper before 2.41. */
static inline void ask_for_short_slices(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = 100 * MICROSECOND;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

#endif

/* parting.c on a scheduler of our own. The arguments are the CPU that the rank came from, and how
 * many microseconds a yield takes. It is on CPU 1, and may use 0 and 1. */
#include "job/parting.h"
#include "util/base.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static int cpu;
static int64_t yield_time, now;

int sched_getcpu(void)
{
    return cpu;
}

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    (void)clock_id;
    *tp = clock_timespec(now);
    return 0;
}

/* Nobody else wants CPU 0. */
int sched_yield(void)
{
    static int jitter;
    now += (cpu == 1 ? yield_time : 0) + jitter++;
    return 0;
}

int sched_getaffinity(pid_t pid, size_t cpusetsize, cpu_set_t *cpuset)
{
    CPU_ZERO_S(cpusetsize, cpuset);
    CPU_SET(0, cpuset);
    CPU_SET(1, cpuset);
    return pid;
}

int sched_setaffinity(pid_t pid, size_t cpusetsize, const cpu_set_t *cpuset)
{
    printf("%d ", CPU_COUNT_S(cpusetsize, cpuset));
    cpu = CPU_ISSET(cpu, cpuset) ? cpu : !cpu;
    return pid;
}

int main(int argc, char **argv)
{
    cpu = (int)strtol(argv[1], NULL, 10);
    yield_time = strtol(argv[argc - 1], NULL, 10) * MICROSECOND;
    parting_note_cpu();
    cpu = 1;
    for (int i = 0; i < 20; i++)
        parting_yield();
    printf("on %d\n", cpu);
    return 0;
}

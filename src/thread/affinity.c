#include "thread/affinity.h"

#include "job/job.h"
#include "util/base.h"
#include "util/log.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_INTERVAL (20 * MILLISECOND)
#define LONGEST_INTERVAL (2 * SECOND)

enum { NO_CPU = -1 };

#define SIZE (CPU_SETS * sizeof(cpu_set_t))

/* GNU's OpenMP pins the first thread before main() begins, and its places are then the only record
 * of the launcher's binding. LLVM's and Intel's pin it when first called, so they are not asked. */
static void add_openmp_places(cpu_set_t *cpus)
{
    int (*count_places)(void) = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_num_places");
    int (*size_of)(int) = (int (*)(int))dlsym(RTLD_DEFAULT, "omp_get_place_num_procs");
    void (*list)(int, int *) = (void (*)(int, int *))dlsym(RTLD_DEFAULT, "omp_get_place_proc_ids");
    bool is_gnu = count_places && size_of && list && !dlsym(RTLD_DEFAULT, "__kmpc_fork_call");
    dlerror();
    for (int place = 0; is_gnu && place < count_places(); place++) {
        int size = size_of(place), *members = allocate_or_die(size, sizeof *members);
        list(place, members);
        for (int i = 0; i < size; i++)
            CPU_SET_S(members[i], SIZE, cpus);
        free(members);
    }
}

void affinity_start(struct affinity *affinity)
{
    sched_getaffinity(0, SIZE, affinity->allowed);
    add_openmp_places(affinity->allowed);
    affinity->interval = FIRST_INTERVAL;
    affinity->cpu = NO_CPU;
    affinity->threads = opendir("/proc/self/task");
}

void affinity_stop(struct affinity *affinity)
{
    if (affinity->threads)
        closedir(affinity->threads);
}

/* A thread that may run on all the rank's CPUs claims none: the kernel wakes us on an idle one. */
static void remove_claimed(DIR *threads, const cpu_set_t *allowed, cpu_set_t *spare)
{
    rewinddir(threads);
    for (struct dirent *entry; (entry = readdir(threads));) {
        cpu_set_t claimed[CPU_SETS];
        pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!thread || thread == syscall(SYS_gettid) || sched_getaffinity(thread, SIZE, claimed))
            continue;
        CPU_AND_S(SIZE, claimed, claimed, allowed);
        if (CPU_EQUAL_S(SIZE, claimed, allowed))
            continue;
        CPU_AND_S(SIZE, claimed, claimed, spare);
        CPU_XOR_S(SIZE, spare, spare, claimed);
    }
}

static void look_for_spare(struct affinity *affinity)
{
    cpu_set_t spare[CPU_SETS];
    memcpy(spare, affinity->allowed, SIZE);
    if (affinity->threads)
        remove_claimed(affinity->threads, affinity->allowed, spare);
    bool has_spare = CPU_COUNT_S(SIZE, spare) && !CPU_EQUAL_S(SIZE, spare, affinity->allowed);
    affinity->follows_rank = !has_spare && job.is_full;
    if (!affinity->follows_rank) {
        affinity->cpu = NO_CPU;
        sched_setaffinity(0, SIZE, has_spare ? spare : affinity->allowed);
    }
}

void affinity_review(struct affinity *affinity, int64_t now, int rank_cpu)
{
    if (now >= affinity->next_look) {
        affinity->next_look = now + affinity->interval;
        affinity->interval = smaller(2 * affinity->interval, LONGEST_INTERVAL);
        look_for_spare(affinity);
    }
    if (!affinity->follows_rank || rank_cpu == affinity->cpu)
        return;
    cpu_set_t one[CPU_SETS] = {0};
    affinity->cpu = rank_cpu;
    CPU_SET_S(affinity->cpu, SIZE, one);
    sched_setaffinity(0, SIZE, one);
}
